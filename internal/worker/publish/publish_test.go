package publish_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/worker/publish"
	"daybook.dev/daybook/internal/worker/refresh"
	"daybook.dev/daybook/test/support/rig"
	"daybook.dev/daybook/test/support/specs"
)

var ctx = context.Background()

// rowsIn opens every file of the snapshot that a catalog shows, and counts the rows.
func rowsIn(c catalog) (rows int64) {
	GinkgoHelper()
	for _, manifest := range specs.Must(iceberg.ReadManifestList(bytes.NewReader(readURI(c.shown().CurrentSnapshot().ManifestList)))) {
		for _, entry := range specs.Must(iceberg.ReadManifest(manifest, bytes.NewReader(readURI(manifest.FilePath())), true)) {
			Expect(readURI(entry.DataFile().FilePath())).NotTo(BeEmpty())
			rows += entry.DataFile().Count()
		}
	}
	return rows
}

// expectInStep compares a catalog with the folder of a result's table.
func expectInStep(c catalog, result v1alpha1.RunResult) {
	GinkgoHelper()
	Expect(result.Table.Catalog.Failure).To(BeEmpty())
	metadata := result.Table.Location + "/metadata/"
	own := specs.Must(icetable.ParseMetadataBytes(readURI(fmt.Sprintf("%sv%s.metadata.json", metadata, readURI(metadata+"version-hint.text")))))
	shown := c.shown()
	Expect(fmt.Sprint(shown.CurrentSnapshot().SnapshotID)).To(Equal(result.Table.Snapshot))
	Expect(shown.CurrentSchema().Fields()).To(Equal(own.CurrentSchema().Fields()))
	Expect(shown.CurrentSnapshot().SchemaID).To(HaveValue(Equal(shown.CurrentSchema().ID)))
	Expect(rowsIn(c)).To(Equal(result.Table.Rows))
	for _, snapshot := range shown.Snapshots() {
		Expect(own.SnapshotByID(snapshot.SnapshotID)).NotTo(BeNil())
	}
}

func dataFiles(r *rig.Datasource) []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(r.Stored())), func(name string) bool { return !strings.HasSuffix(name, ".parquet") })
}

func daysAgo(days int) time.Time { return time.Now().UTC().AddDate(0, 0, -days) }

func synced(r *rig.Datasource) v1alpha1.RunResult {
	r.Run.Task = v1alpha1.TaskSync
	defer func() { r.Run.Task = "" }()
	return r.Refresh()
}

var _ = DescribeTableSubtree("A catalog", func(start func() catalog) {
	var c catalog
	var r *rig.Datasource
	BeforeEach(func() {
		c, r = start(), rig.NewDatasource(`table: {retention: 24h}`)
		c.serve(r)
	})

	It("follows refreshes, new columns, changes of type and rollbacks, but no dry run", func() {
		r.Run.DryRun = true
		r.CSV("id,amount\n1,10\n").Refresh()
		Expect(c.shown()).To(BeNil())
		r.Run.DryRun = false
		for day, content := range []string{"id,amount\n1,10\n", "id,amount,shop\n1,10,RM\n2,20,MI\n", "id,amount,shop\n3,0.5,NA\n"} {
			result := r.At(fmt.Sprintf("2026-10-1%dT02:30:00Z", day)).CSV(content).Refresh()
			expectInStep(c, result)
			Expect(result.Notes).NotTo(ContainElement(ContainSubstring("Connection catalog")))
		}
		expectInStep(c, r.Refresh())
		r.Run.Task, r.Run.RollbackTo = v1alpha1.TaskRollback, &metav1.Time{Time: specs.At("2026-10-10T12:00:00Z")}
		Expect(r.Plan().Reached()).To(Equal([]string{"catalog"}))
		expectInStep(c, r.Refresh())
		Expect(c.shown().Snapshots()).To(HaveLen(5))
	})

	It("follows shards", func() {
		for _, result := range r.Sharded(2).Holding(rig.Files{"a.csv": "id\n1\n", "b.csv": "id\n2\n"}).Start().Together() {
			expectInStep(c, result)
		}
		Expect(rowsIn(c)).To(BeEquivalentTo(2))
	})

	It("is given an old table, whose field ids are out of order", func() {
		r.Object.Spec.Table.Catalog = nil
		r.With(`{mode: Append, keys: [id]}`).CSV("id,amount,shop\n1,10,RM\n").RefreshAsOf(daysAgo(3))
		r.CSV("id,amount,shop\n2,0.5,MI\n").RefreshAsOf(daysAgo(2))
		c.serve(r)
		expectInStep(c, synced(r))
	})

	It("fails no Run while it is down, and a Sync gives it every snapshot that it missed", func() {
		r.CSV("id\n1\n").Refresh()
		c.setDown(true)
		r.CSV("id,a\n1,x\n2,y\n").Refresh()
		result := r.CSV("id,a,b\n1,x,1\n2,y,1\n3,z,1\n").Refresh()
		Expect(result.Outcome).To(Equal(v1alpha1.OutcomeCommitted))
		Expect(result.Table.Catalog.Failure).NotTo(BeEmpty())
		Expect(result.Notes).To(ContainElement(HavePrefix("shop.sales in lake on Connection catalog is behind: ")))
		Expect(rowsIn(c)).To(BeEquivalentTo(1))
		c.setDown(false)
		expectInStep(c, synced(r))
		Expect(c.shown().Snapshots()).To(HaveLen(3))
	})

	It("holds up the clean-up while it points at an expired snapshot, and for one more commit", func() {
		r.CSV("id\n1\n").RefreshAsOf(daysAgo(10))
		c.setDown(true)
		r.CSV("id\n1\n2\n").RefreshAsOf(daysAgo(8))
		r.CSV("id\n1\n3\n").RefreshAsOf(daysAgo(6))
		r.CSV("id\n1\n4\n").RefreshAsOf(daysAgo(4))
		Expect(rowsIn(c)).To(BeEquivalentTo(1))
		c.setDown(false)
		result := r.CSV("id\n1\n5\n").RefreshAsOf(daysAgo(2))
		expectInStep(c, result)
		Expect(result.Notes).To(ContainElement(ContainSubstring("was at a snapshot that has expired")))
		Expect(dataFiles(r)).To(HaveLen(5))
		expectInStep(c, r.CSV("id\n1\n6\n").Refresh())
		Expect(dataFiles(r)).To(HaveLen(2))
	})

	It("keeps its files also when a full disk calls for room", func() {
		r.CSV("id\n1\n").RefreshAsOf(daysAgo(10))
		c.setDown(true)
		r.CSV("id\n1\n2\n").RefreshAsOf(daysAgo(8))
		makeRoom := func() error { return refresh.MakeRoom(ctx, r.Env(), r.Plan(), syscall.ENOSPC) }
		Expect(makeRoom()).To(MatchError(ContainSubstring("old files stay for now, since shop.sales")))
		Expect(rowsIn(c)).To(BeEquivalentTo(1))
		c.setDown(false)
		Expect(makeRoom()).To(MatchError(syscall.ENOSPC))
		Expect(rowsIn(c)).To(BeEquivalentTo(2))
		Expect(makeRoom()).To(MatchError(syscall.ENOSPC))
		Expect(dataFiles(r)).To(HaveLen(1))
		Expect(rowsIn(c)).To(BeEquivalentTo(2))
	})

	It("is not taken back by a slow writer", func() {
		r.CSV("id\n1\n").Refresh()
		p := r.Plan()
		stale := specs.Must(r.Env().OpenTable(ctx, p, p.Tables[0]))
		defer stale.Close()
		result := r.CSV("id\n1\n2\n").Refresh()
		Expect(publish.Table(ctx, r.Env(), p, stale.Table).Status.Failure).To(BeEmpty())
		expectInStep(c, result)
	})

	It("follows a folder that was restored from a backup, or loaded anew", func() {
		r.CSV("id\n1\n").Refresh()
		backup, folder := GinkgoT().TempDir(), r.OnTableClaim("shop/sales")
		Expect(os.CopyFS(backup, os.DirFS(folder))).To(Succeed())
		r.CSV("id,a\n1,x\n2,y\n").Refresh()
		Expect(os.RemoveAll(folder)).To(Succeed())
		Expect(os.CopyFS(folder, os.DirFS(backup))).To(Succeed())
		expectInStep(c, synced(r))
		expectInStep(c, r.CSV("id\n7\n8\n9\n").Refresh())
		Expect(os.RemoveAll(folder)).To(Succeed())
		expectInStep(c, r.CSV("city\nRome\n").Refresh())
	})

	It("keeps another table of that name", func() {
		other := rig.NewDatasource("")
		c.serve(other)
		theirs := other.CSV("id\n1\n2\n3\n").Refresh()
		Expect(r.CSV("id\n3\n").Refresh().Table.Catalog.Failure).To(ContainSubstring("belongs to another table"))
		expectInStep(c, theirs)
	})

	It("keeps the files of an entry that knows the folder by another address", func() {
		r.CSV("id\n1\n").RefreshAsOf(daysAgo(6))
		Expect(os.Symlink("sales", r.OnTableClaim("shop/alias"))).To(Succeed())
		r.With("table: {path: shop/alias}").CSV("id\n2\n3\n").RefreshAsOf(daysAgo(4))
		Expect(r.CSV("id\n4\n5\n").Refresh().Table.Catalog.Failure).To(ContainSubstring("unregister"))
		Expect(rowsIn(c)).To(BeEquivalentTo(1))
	})

	It("is not given a table that was moved until a commit names its files anew", func() {
		r.Object.Spec.Table.Catalog = nil
		r.CSV("id\n1\n").Refresh()
		Expect(os.Rename(r.OnTableClaim("shop/sales"), r.OnTableClaim("shop/moved"))).To(Succeed())
		c.serve(r.With("table: {path: shop/moved}"))
		Expect(synced(r).Table.Catalog.Failure).To(ContainSubstring("was moved"))
		Expect(c.shown()).To(BeNil())
		expectInStep(c, r.Refresh())
	})
}, Entry("by JDBC", newJDBC), Entry("by REST", func() catalog { return newStandIn() }))

var _ = Describe("The JDBC catalog", func() {
	var c jdbc
	var r *rig.Datasource
	BeforeEach(func() {
		c, r = newJDBC().(jdbc), rig.NewDatasource("").CSV("id\n1\n")
		c.serve(r)
	})

	It("may have the column for views", func() {
		c.sql("ALTER TABLE iceberg_tables ADD iceberg_type varchar(5)")
		expectInStep(c, r.Refresh())
	})

	It("keeps the version that it points at, and for one more commit", func() {
		held := r.RefreshAsOf(daysAgo(1)).Table.Location + "/metadata/v1.metadata.json"
		c.setDown(true)
		for range 11 {
			r.RefreshAsOf(daysAgo(1))
		}
		Expect(rowsIn(c)).To(BeEquivalentTo(1))
		c.setDown(false)
		expectInStep(c, r.Refresh())
		Expect(readURI(held)).NotTo(BeEmpty())
		Expect(r.Stored()).NotTo(HaveKey(HaveSuffix("/v2.metadata.json")))
		expectInStep(c, r.Refresh())
		Expect(r.Stored()).NotTo(HaveKey(HaveSuffix("/v1.metadata.json")))
	})

	It("is not created", func() {
		c.sql("DROP TABLE iceberg_tables")
		Expect(r.Refresh().Table.Catalog.Failure).To(ContainSubstring("create the JDBC catalog's tables"))
	})

	It("gives up an entry that was registered by hand, however its URI is spelled", func() {
		r.Refresh()
		c.sql("UPDATE iceberg_tables SET metadata_location = replace(metadata_location, 'file:///', 'file:/')")
		expectInStep(c, synced(r))
	})
})

var _ = Describe("A REST catalog", func() {
	var c *standIn
	var r *rig.Datasource
	BeforeEach(func() {
		c, r = newStandIn(), rig.NewDatasource("").CSV("id\n1\n")
		c.serve(r)
	})
	logIn := func(auth v1alpha1.HTTPAuth, secret map[string][]byte) {
		spec := &r.Connections["catalog"].Spec
		spec.HTTP.Auth, spec.SecretRef, r.Secrets["login"] = auth, &v1alpha1.Reference{Name: "login"}, secret
	}

	It("gets a location beside the table's versions, and no commit while it is in step", func() {
		result := r.Refresh()
		Expect(c.held.Location()).To(Equal(result.Table.Location + "/catalog"))
		Expect(c.held.Properties()).To(HaveKeyWithValue("gc.enabled", "false"))
		Expect(c.held.Properties()).To(HaveKeyWithValue("write.metadata.delete-after-commit.enabled", "true"))
		expectInStep(c, synced(r))
		Expect(c.commits).To(Equal(1))
	})

	It("may choose the location", func() {
		c.intercept = func(w http.ResponseWriter, request *http.Request) bool {
			body := specs.Must(io.ReadAll(request.Body))
			request.Body = io.NopCloser(bytes.NewReader(body))
			if refuses := bytes.Contains(body, []byte(`"location"`)); !refuses {
				return false
			}
			w.WriteHeader(http.StatusBadRequest)
			return true
		}
		expectInStep(c, r.Refresh())
		Expect(c.held.Location()).To(HavePrefix("s3://chosen"))
	})

	It("gets no commit for an entry whose location is the table's folder", func() {
		folder := r.Refresh().Table.Location
		c.hold(c.held.CurrentSchema(), folder, c.held.Properties())
		Expect(synced(r).Table.Catalog.Failure).To(ContainSubstring("unregister it"))
		Expect(c.commits).To(Equal(1))
	})

	It("is asked again after a conflict, and found in step after a lost answer", func() {
		answers := []int{http.StatusConflict, http.StatusBadGateway}
		c.intercept = func(w http.ResponseWriter, request *http.Request) bool {
			if request.Method != http.MethodPost || !strings.HasSuffix(request.URL.Path, "/sales") {
				return false
			}
			if answers[0] == http.StatusBadGateway {
				c.commit(request)
			}
			w.WriteHeader(answers[0])
			answers = answers[1:]
			return true
		}
		Expect(r.Refresh().Table.Catalog.Failure).To(ContainSubstring("502"))
		expectInStep(c, synced(r))
		Expect(c.commits).To(Equal(1))
	})

	It("is given up when it stays silent", func() {
		c.intercept = func(_ http.ResponseWriter, request *http.Request) bool {
			<-request.Context().Done()
			return true
		}
		Expect(r.With("timeout: 1m").Refresh().Table.Catalog.Failure).To(HavePrefix("gave up after 6s"))
	})

	DescribeTable("gets the Connection's login alone, whatever its configuration asks for", func(auth v1alpha1.HTTPAuth, header string) {
		if auth.Type == v1alpha1.AuthOAuth2 {
			auth.TokenURL = c.URL + "/token"
		}
		logIn(auth, map[string][]byte{
			"token": []byte("fixed"), "clientID": []byte("id"), "clientSecret": []byte("secret"), "accessKeyID": []byte("AKID"), "secretAccessKey": []byte("key"),
		})
		// Were AWS's own chain ever linked, it would stop at these.
		GinkgoT().Setenv("AWS_EC2_METADATA_DISABLED", "true")
		GinkgoT().Setenv("AWS_ACCESS_KEY_ID", "AMBIENT")
		GinkgoT().Setenv("AWS_SECRET_ACCESS_KEY", "ambient")
		c.overrides = map[string]string{"rest.sigv4-enabled": "true", "credential": "a:b", "oauth2-server-uri": c.URL + "/theirs", "header.X-Theirs": "1"}
		c.intercept = func(w http.ResponseWriter, request *http.Request) bool {
			if request.URL.Path == "/token" {
				w.Header().Set("Content-Type", "application/json")
				fmt.Fprint(w, `{"access_token": "issued", "token_type": "Bearer"}`)
				return true
			}
			Expect(request.URL.Path).To(HavePrefix("/v1/"))
			Expect(request.Header.Get("Authorization")).To(MatchRegexp(header))
			Expect(request.Header).NotTo(Or(HaveKey("X-Theirs"), HaveKey("X-Iceberg-Access-Delegation")))
			return false
		}
		expectInStep(c, r.Refresh())
	},
		Entry("Bearer", v1alpha1.HTTPAuth{Type: v1alpha1.AuthBearer}, "^Bearer fixed$"),
		Entry("OAuth2", v1alpha1.HTTPAuth{Type: v1alpha1.AuthOAuth2}, "^Bearer issued$"),
		Entry("SigV4", v1alpha1.HTTPAuth{Type: v1alpha1.AuthSigV4, Region: "eu-south-1", Service: "glue"}, `^AWS4-HMAC-SHA256 Credential=AKID/\d+/eu-south-1/glue/`),
	)

	It("cannot put a credential into the result", func() {
		logIn(v1alpha1.HTTPAuth{Type: v1alpha1.AuthSigV4, Region: "eu-south-1", Service: "glue"},
			map[string][]byte{"accessKeyID": []byte("AKID"), "secretAccessKey": []byte("key"), "sessionToken": []byte("a-session-token")})
		c.intercept = func(w http.ResponseWriter, request *http.Request) bool {
			http.Error(w, "refused "+request.Header.Get("X-Amz-Security-Token"), http.StatusForbidden)
			return true
		}
		result := r.Refresh()
		Expect(result.Table.Catalog.Failure).To(HaveSuffix("403 Forbidden: refused [hidden]"))
		Expect(result.Notes).NotTo(ContainElement(ContainSubstring("a-session-token")))
	})
})
