package calls_test

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker"
	"daybook.dev/daybook/test/support/rig"
	"daybook.dev/daybook/test/support/servers"
	"daybook.dev/daybook/test/support/tools"
)

var _ = Describe("An API source", func() {
	It("reads the example's daily windows into a table on MinIO", func() {
		store, err := servers.StartMinIO(servers.MinIOOptions{})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(store.Stop)
		bucket, err := store.NewBucket()
		Expect(err).NotTo(HaveOccurred())
		url := rig.ServeAPI(func(w http.ResponseWriter, r *http.Request) {
			Expect(r.URL.Path).To(Equal("/v1/orders"))
			Expect(r.Header.Get("Authorization")).To(Equal("Bearer open-sesame"))
			from, err := time.Parse(time.DateOnly, r.FormValue("from"))
			Expect(err).NotTo(HaveOccurred())
			Expect(r.FormValue("to")).To(Equal(from.AddDate(0, 0, 1).Format(time.DateOnly)))
			if r.FormValue("cursor") == "" {
				fmt.Fprintf(w, `{"data": {"items": [{"id": %d, "total": 1.50, "to": {"country": "NO"}}]}, "meta": {"next": "more"}}`, from.Day())
			} else {
				fmt.Fprintf(w, `{"data": {"items": [{"id": 1, "total": %d.25}]}, "meta": {"next": null}}`, from.Day())
			}
		})
		example, err := os.ReadFile(filepath.Join(tools.Root(), "examples", "api-to-warehouse.yaml"))
		Expect(err).NotTo(HaveOccurred())
		manifests := strings.Split(strings.NewReplacer(
			"https://api.shop.example", url, "https://minio.example:9000", store.Endpoint, "acme-lake", bucket).Replace(string(example)), "\n---\n")
		r := rig.NewDatasource("").At("2026-10-17T06:00:00-04:00")
		for _, manifest := range manifests[:2] {
			var connection v1alpha1.Connection
			Expect(yaml.UnmarshalStrict([]byte(manifest), &connection)).To(Succeed())
			r.Connect(connection.Name, connection.Spec)
		}
		var datasource v1alpha1.Datasource
		Expect(yaml.UnmarshalStrict([]byte(manifests[2]), &datasource)).To(Succeed())
		r.Object.Spec = datasource.Spec
		r.Secrets["shop-token"] = map[string][]byte{"token": []byte("open-sesame\n")}
		r.Secrets["lake-keys"] = map[string][]byte{"accessKeyID": []byte(store.AccessKeyID), "secretAccessKey": []byte(store.SecretAccessKey)}

		result := r.Refresh()
		Expect(report.Summary(&result)).To(Equal("read 14 rows from 14 pages, wrote 8, replaced 0; the table has 8 rows"))
		Expect(result.Notes).To(ConsistOf(MatchRegexp("1 key on several rows.*kept the last of each, and left out 6 rows")))
		Expect(result.Table.Location).To(HavePrefix("s3://" + bucket))
		result = r.At("2026-10-18T06:00:00-04:00").Refresh()
		Expect(report.Summary(&result)).To(Equal("read 14 rows from 14 pages, wrote 8, replaced 7; the table has 9 rows"))
		Expect(r.Lines("_param_day", "_file", "_file_modified_at")).To(ContainElements(
			"id:integer|total:decimal|to.country:text|_param_day:date", "10|1.50|NO|2026-10-10", "1|17.25|∅|2026-10-17"))
	})

	It("keeps each digit of long ids, and of the cursor that is one", func() {
		pages := map[string]string{
			"":                 `{"items": [{"id": 9007199254740992}], "next": 9007199254740993}`,
			"9007199254740993": `{"items": [{"id": 9007199254740993}]}`,
		}
		r := rig.NewDatasource("").Calling(rig.ServeAPI(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, pages[r.FormValue("after")]) }),
			"{mode: Append, keys: [id], api: {response: {records: items}, pagination: {type: Cursor, param: after, path: next}}}")
		Expect(r.Refresh()).To(And(
			HaveField("PagesRead", int64(2)), HaveField("FilesRead", BeZero()), HaveField("BytesRead", int64(len(pages[""])+len(pages["9007199254740993"])))))
		Expect(r.Lines()).To(Equal([]string{"id:integer", "9007199254740992", "9007199254740993"}))
	})

	It("renews an OAuth2 token that expires on page 3, once, with no row lost or doubled", func() {
		var tokens atomic.Int32
		url := rig.ServeAPI(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			switch page, _ := strconv.Atoi(r.FormValue("page")); {
			case r.URL.Path == "/token":
				Expect(r.FormValue("scope")).To(Equal("orders"))
				fmt.Fprintf(w, `{"access_token": "token-%d", "token_type": "Bearer", "expires_in": 3600}`, tokens.Add(1))
			case r.Header.Get("Authorization") != map[bool]string{true: "Bearer token-1", false: "Bearer token-2"}[page < 3]:
				w.WriteHeader(http.StatusUnauthorized)
			case page <= 4:
				fmt.Fprintf(w, `[{"page": %d}]`, page)
			default:
				fmt.Fprint(w, `[]`)
			}
		})
		r := rig.NewDatasource("").Calling(url, "api: {pagination: {type: Page, param: page, start: 1}}").LoggingIn(
			v1alpha1.HTTPAuth{Type: v1alpha1.AuthOAuth2, OAuth2Client: v1alpha1.OAuth2Client{TokenURL: url + "/token", Scopes: []string{"orders"}}},
			map[string]string{"clientID": "daybook", "clientSecret": "open-sesame"})
		Expect(r.Refresh()).To(And(HaveField("PagesRead", int64(5)), HaveField("Notes", BeEmpty())))
		Expect(r.Lines()).To(Equal([]string{"page:integer", "1", "2", "3", "4"}))
		Expect(tokens.Load()).To(BeEquivalentTo(2))
	})

	It("keeps a list's value data in the path, the query, a header and the body", func() {
		const value = `a/b?c=d&e#f %2F+", "admin": true, "é\{today}`
		r := rig.NewDatasource("").Calling(rig.ServeAPI(func(w http.ResponseWriter, r *http.Request) {
			Expect(strings.Count(r.URL.EscapedPath(), "/")).To(Equal(4))
			Expect(r.URL.Path).To(Equal("/v2/shops/" + value + "/orders"))
			Expect(r.URL.Query()).To(And(HaveLen(1), HaveKeyWithValue("q", []string{value})))
			Expect(r.Header.Get("X-Shop")).To(Equal(value))
			Expect(r.Header.Get("X-Fixed")).To(Equal("{v}"))
			Expect(io.ReadAll(r.Body)).To(MatchJSON(`{"shop": ` + strconv.Quote(value) + `}`))
			fmt.Fprint(w, `[{"id": 1}]`)
		})+"/v2/", `api: {method: POST, path: "/shops/{v}/orders", query: [{name: q, value: "{v}"}], headers: [{name: X-Shop, value: "{v}"}], body: {shop: "{v}"}}`)
		r.Connections["shop"].Spec.HTTP.Headers = []v1alpha1.NameValue{{Name: "X-Fixed", Value: "{v}"}}
		r.Object.Spec.Variables = []string{`v = "` + strings.ReplaceAll(value, `"`, `""`) + `"`}
		r.Refresh()
		Expect(r.Lines("_param_v")).To(Equal([]string{"id:integer|_param_v:text", "1|" + value}))
	})

	DescribeTable("logs in, and shows the credential in no error or result, though the server repeats it", func(auth v1alpha1.HTTPAuth, sent string) {
		const secret = "open-sesame"
		url := rig.ServeAPI(func(w http.ResponseWriter, r *http.Request) {
			echo := r.Header.Get("Authorization") + r.Header.Get("X-Key") + r.URL.RawQuery
			Expect(echo).To(Equal(sent))
			switch r.URL.Path {
			case "/refused":
				http.Error(w, "bad login "+echo, http.StatusForbidden)
			case "/errors":
				fmt.Fprintf(w, `{"errors": [%q]}`, echo)
			case "/absent":
				fmt.Fprintf(w, `{"echo": %q}`, echo)
			default:
				fmt.Fprintf(w, `{"items": [{"n": %q}, {"n": 1}]}`, echo)
			}
		})
		for _, path := range []string{"refused", "errors", "absent", "value"} {
			for _, dry := range []bool{false, true} {
				r := rig.NewDatasource("").Calling(url, "api: {response: {records: items, errors: errors}, path: "+path+"}").
					LoggingIn(auth, map[string]string{"token": secret, "username": "me", "password": secret})
				if r.Run.DryRun = dry; !dry {
					r.With("columns: [{name: 'n', type: integer}]")
				}
				result, err := worker.Run(context.Background(), r.Plan(), r.Env())
				Expect(err == nil).To(Equal(dry && path == "value"), "%s: %v", path, err)
				Expect(json.Marshal(report.Report{Result: result, Error: fmt.Sprint(err)})).NotTo(Or(ContainSubstring(secret), ContainSubstring(sent)))
			}
		}
	},
		Entry("Bearer", v1alpha1.HTTPAuth{Type: v1alpha1.AuthBearer}, "Bearer open-sesame"),
		Entry("Basic", v1alpha1.HTTPAuth{Type: v1alpha1.AuthBasic}, "Basic bWU6b3Blbi1zZXNhbWU="),
		Entry("a key in a header", v1alpha1.HTTPAuth{Type: v1alpha1.AuthAPIKey, Header: "X-Key"}, "open-sesame"),
		Entry("a key in the query", v1alpha1.HTTPAuth{Type: v1alpha1.AuthAPIKey, Query: "key"}, "key=open-sesame"),
	)

	It("names a key that the Secret lacks, and the call that failed", func() {
		rig.NewAPIDatasource("", nil).LoggingIn(v1alpha1.HTTPAuth{Type: v1alpha1.AuthBearer}, map[string]string{"Token": "x"}).
			Refuse("Connection shop: Secret shop has no value for the key token (it has Token)")
		rig.NewAPIDatasource(`{variables: ["b = x, y, z"], api: {path: "{b}"}}`, rig.Answers{"/x": `[{"id": 1}]`, "/y": "<html>", "/z": "<html>"}).Refuse("b=y", "<html>")
	})

	It("makes several calls at once, and keeps their order", func() {
		lastAsked := make(chan struct{})
		r := rig.NewDatasource("").Calling(rig.ServeAPI(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/c" {
				defer close(lastAsked)
			} else {
				Eventually(lastAsked).WithTimeout(time.Minute).Should(BeClosed())
			}
			fmt.Fprintf(w, `[{"id": 1, "from": %q}, {"id": %d}]`, r.URL.Path, r.URL.Path[1])
		}), `{variables: ["b = a, b, c"], api: {path: "{b}"}, mode: Snapshot, keys: [id]}`)
		r.Refresh()
		Expect(r.Lines()).To(Equal([]string{"id:integer|from:text", "97|∅", "98|∅", "1|/c", "99|∅"}))
	})

	It("makes one call at a time with minInterval, and no faster", func() {
		var mutex sync.Mutex
		var asked []string
		r := rig.NewDatasource("").Calling(rig.ServeAPI(func(w http.ResponseWriter, r *http.Request) {
			mutex.Lock()
			defer mutex.Unlock()
			asked = append(asked, r.URL.RequestURI())
			fmt.Fprint(w, map[string]string{"1": `[{"id": 1}]`, "2": `[]`}[r.FormValue("p")])
		}), `{variables: ["b = a, b"], api: {path: "{b}", minInterval: 200ms, pagination: {type: Page, param: p, start: 1}}}`)
		start := time.Now()
		r.Refresh()
		Expect(time.Since(start)).To(BeNumerically(">=", 600*time.Millisecond))
		Expect(asked).To(Equal([]string{"/a?p=1", "/a?p=2", "/b?p=1", "/b?p=2"}))
	})

	It("lets repeatedKeys override that the last record wins", func() {
		r := rig.NewAPIDatasource("{mode: Append, keys: [id], repeatedKeys: Fail, api: {path: a}}", rig.Answers{"/a": `[{"id": 1}, {"id": 1}]`})
		r.Refuse("1 key on several rows")
		Expect(r.With("repeatedKeys: KeepAll").Refresh().RowsWritten).To(BeEquivalentTo(2))
	})

	It("replaces whole calls when the keys are _param_ columns alone, with no note", func() {
		given := rig.Answers{"/x": `[{"id": 1}, {"id": 2}]`, "/y": `[{"id": 3}]`}
		r := rig.NewAPIDatasource(`{variables: ["b = x, y"], api: {path: "{b}"}, mode: Append, keys: [_param_b]}`, given)
		Expect(r.Refresh()).To(And(HaveField("RowsWritten", int64(3)), HaveField("Notes", BeEmpty())))
		given["/x"], given["/y"] = `[{"id": 4}, {"id": 5}]`, `[]`
		Expect(r.Refresh().RowsReplaced).To(BeEquivalentTo(3))
		Expect(r.Lines()).To(Equal([]string{"id:integer", "4", "5"}))
	})

	It("reads answers in CSV, with filters", func() {
		r := rig.NewAPIDatasource(`{api: {path: a, response: {format: CSV}}, where: [{column: id, operator: AtLeast, value: "2"}]}`, rig.Answers{"/a": "id;zip\n1;20121\n2;00184\n"})
		r.Refresh()
		Expect(r.Lines()).To(Equal([]string{"id:integer|zip:text", "2|00184"}))
	})

	It("keeps a Snapshot's table, and fails, when no record comes", func() {
		r := rig.NewAPIDatasource("api: {path: a}", rig.Answers{"/a": `[{"id": 1}]`})
		r.Refresh()
		r.With("api: {path: b}").Refuse("no records in 1 call", "kept as it was", "force", "spec.expect.maxShrink")
		r.Run.Force = true
		Expect(r.Refresh().Outcome).To(Equal(v1alpha1.OutcomeCommitted))
		Expect(r.Lines()).To(Equal([]string{"id:integer"}))
	})

	It("lets a Snapshot have no records with a maxShrink of 100%", func() {
		r := rig.NewAPIDatasource("{api: {path: b}, expect: {maxShrink: 100%}}", rig.Answers{"/a": `[{"id": 1}]`})
		Expect(r.Refresh().Outcome).To(Equal(v1alpha1.OutcomeNoData))
		Expect(r.With("api: {path: a}").Refresh().RowsWritten).To(BeEquivalentTo(1))
		r.With("api: {path: b}").Refresh()
		Expect(r.Lines()).To(Equal([]string{"id:integer"}))
	})

	It("follows last_refresh with no gap, through days without a record", func() {
		r := rig.NewAPIDatasource(`{timeZone: Europe/Rome, variables: ["w = last_refresh .. today"], initialLastRefresh: "2026-10-15", mode: Append, keys: [id],
			schemaChange: Fail, api: {path: "{w:MMddHH}-{w_end:MMddHH}"}}`, rig.Answers{"/101700-101800": `[{"id": 1}]`, "/102000-102100": `[{"id": 2}]`})
		refreshOn := func(day int, outcome v1alpha1.Outcome, pages int) {
			GinkgoHelper()
			result := r.At(fmt.Sprintf("2026-10-%dT06:00:00+02:00", day)).Refresh()
			Expect(result).To(And(HaveField("Outcome", outcome), HaveField("PagesRead", int64(pages))))
			Expect(result.LastRefresh.Time).To(BeTemporally("==", time.Date(2026, 10, day-1, 22, 0, 0, 0, time.UTC)))
		}
		refreshOn(17, v1alpha1.OutcomeNoData, 2)
		refreshOn(18, v1alpha1.OutcomeCommitted, 1)
		refreshOn(18, v1alpha1.OutcomeUpToDate, 0)
		refreshOn(20, v1alpha1.OutcomeNoData, 2)
		Expect(r.Lines()).To(Equal([]string{"id:integer", "1"}))
		refreshOn(21, v1alpha1.OutcomeCommitted, 1)
		Expect(r.Lines()).To(Equal([]string{"id:integer", "1", "2"}))
	})

	It("pages through GraphQL over TLS, with a private CA", func() {
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			const start = `{"query":"{\n a { id } }","variables":{"from":1792195200`
			fmt.Fprint(w, map[string]string{
				start + `}}`:             `{"a": {"nodes": [{"id": 1}], "more": true, "end": "x"}}`,
				start + `,"after":"x"}}`: `{"a": {"nodes": [{"id": 2}], "more": false, "end": "y"}}`,
			}[string(body)])
		}))
		DeferCleanup(server.Close)
		r := rig.NewDatasource("").Calling(server.URL, `api: {method: POST, body: {query: "{{\n a {{ id }} }}", variables: {from: "{today:epoch}"}},
			response: {records: a.nodes}, pagination: {type: Cursor, in: Body, param: variables.after, path: "a.more && a.end"}}`)
		r.Refuse("certificate")
		r.Connections["shop"].Spec.CABundle = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
		Expect(r.Refresh().PagesRead).To(BeEquivalentTo(2))
		Expect(r.Lines()).To(Equal([]string{"id:integer", "1", "2"}))
	})

	It("in a dry run shows rows that do not fit the table, and says so", func() {
		r := rig.NewAPIDatasource("{api: {path: a}, schemaChange: Fail}", rig.Answers{"/a": `[{"id": 1, "x": 2}]`, "/b": `[{"id": 1}]`})
		r.Refresh()
		before := r.Stored()
		r.Run.DryRun = true
		Expect(r.With("api: {path: b}").Refresh()).To(And(
			HaveField("Found", []string{"id (integer)", "1"}), HaveField("Notes", ConsistOf(ContainSubstring("would fail if these were all")))))
		Expect(r.Stored()).To(Equal(before))
	})

	It("in a dry run makes the first call only, shows 20 rows and changes nothing", func() {
		var requests atomic.Int32
		r := rig.NewDatasource("").Calling(rig.ServeAPI(func(w http.ResponseWriter, r *http.Request) {
			Expect(r.URL.Path).To(Equal("/x"))
			fmt.Fprint(w, "["+strings.Repeat(fmt.Sprintf(`{"page": %d, "zip": "00184"},`, requests.Add(1)), 14)+`{"page": 0}]`)
		}), `{variables: ["b = x, y"], api: {path: "{b}", pagination: {type: Page, param: p, start: 1}}, mode: Append, keys: [id]}`)
		r.Run.DryRun = true
		result := r.Refresh()
		Expect(result.Outcome).To(Equal(v1alpha1.OutcomeDryRun))
		Expect(result.Found).To(HaveLen(1 + 20))
		Expect(result.Found[:2]).To(Equal([]string{"page (integer) | zip (text) | _param_b (text)", "1 | 00184 | x"}))
		Expect(result.Found[15:17]).To(Equal([]string{"0 | null | x", "2 | 00184 | x"}))
		Expect(result.Notes).To(ContainElement(MatchRegexp("a real run would fail: .* has no column id")))
		Expect(requests.Load()).To(BeEquivalentTo(2))
		Expect(r.Stored()).To(BeEmpty())
	})
})
