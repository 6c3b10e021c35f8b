package notify_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/worker/notify"
	"daybook.dev/daybook/internal/worker/runenv"
	"daybook.dev/daybook/test/support/servers"
	"daybook.dev/daybook/test/support/specs"
)

var _ = Describe("A message", func() {
	const (
		summary = "Datasource shop/sales: trouble on 2026-10-16; trouble is over for 2026-10-15"
		started = "2026-10-16: Failed: in/‹!channel› *a* (at)here [b](http[:]//www[.]c.example)  Bcc: x.csv has …"
		ended   = "2026-10-15: now Complete"
		command = "kubectl daybook repair datasource/sales -n shop --day 2026-10-16"
		asOf    = "As of 2026-10-17T12:30:05Z"
		hidden  = "/services/T000/B000/Xq7secretpath?sig=Zk9secretsignature"
	)
	var (
		secret   map[string][]byte
		server   *httptest.Server
		answer   int
		deadline time.Time
		requests []*http.Request
		bodies   []string
		state    book.State
	)
	BeforeEach(func() { state = book.StateFailed })
	send := func(receiver string, connection *v1alpha1.Connection) error {
		sales, w := specs.Sales(`notify: [`+receiver+`]`), specs.World()
		w.Connections["to"] = connection
		p := specs.Must(plan.OfChange(sales, sales.Spec.Notify[0],
			[]book.Day{{Date: "2026-10-14", State: book.Missing}, {Date: "2026-10-15", State: book.Missing}},
			[]book.Day{
				{Date: "2026-10-14", State: book.Missing}, {Date: "2026-10-15", State: book.Complete},
				{Date: "2026-10-16", State: state, Stuck: state == book.Pending, Reason: "in/<!channel> *a* @here [b](http://www.c.example)\r\nBcc: x.csv has \"4111\""},
			}, w))
		p.Run.Name, p.Run.Message.ID = "once", "m1"
		_, err := notify.Run(context.Background(), p, runenv.Env{
			Now: func() time.Time { return specs.Saturday }, Secret: func(string) (map[string][]byte, error) { return secret, nil },
			Deadline: deadline,
		})
		return err
	}
	post := func(format, auth string) error {
		return send(`{webhook: {connectionRef: {name: to}, format: `+format+`}}`,
			specs.Connection(`secretRef: {name: login}, http: {baseURL: "`+server.URL+`/services", auth: {type: `+auth+`}}`))
	}
	BeforeEach(func() {
		answer, deadline, requests, bodies = http.StatusAccepted, time.Time{}, nil, nil
		server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests, bodies = append(requests, r), append(bodies, string(specs.Must(io.ReadAll(r.Body))))
			http.Error(w, "no hook at "+r.URL.Path+" for "+r.URL.Query().Get("sig"), answer)
		}))
		DeferCleanup(server.Close)
		secret = map[string][]byte{"token": []byte("t0ken"), "signingKey": []byte("k3y\n"), "url": []byte(server.URL + hidden + "\n")}
	})

	It("goes by mail as plain text", func() {
		mailpit := specs.Must(servers.StartMailpit(servers.MailpitOptions{TLS: v1alpha1.SMTPStartTLS, Login: true}))
		DeferCleanup(mailpit.Stop)
		secret = map[string][]byte{"username": []byte(mailpit.Username), "password": []byte(mailpit.Password)}
		connection := specs.MailServer(fmt.Sprintf(`secretRef: {name: login}, smtp: {host: %s, port: %d}`, mailpit.Host, mailpit.Port))
		connection.Spec.CABundle = mailpit.CABundle
		const receiver = `{email: {connectionRef: {name: to}, to: [ops@shop.example]}}`
		Expect(mailpit.Refuse(servers.MailRecipient, 450)).To(Succeed())
		Expect(send(receiver, connection)).To(MatchError(MatchRegexp("^Connection to: .* 450 ")))
		Expect(mailpit.Relent()).To(Succeed())
		Expect(send(receiver, connection)).To(Succeed())
		Expect(mailpit.Messages()).To(ConsistOf(And(
			HaveField("MessageID", "m1@shop.example"), HaveField("Subject", summary), HaveField("To", ConsistOf(HaveField("Address", "ops@shop.example"))),
			HaveField("Text", fmt.Sprintf("%s\r\n\r\n%s\r\n\r\n%s\r\n\r\nTo put it right: %s\r\n\r\n%s\r\n", summary, started, ended, command, asOf)),
			HaveField("Bcc", BeEmpty()), HaveField("HTML", ""), HaveField("Attachments", BeEmpty()),
		)))
	})

	It("goes as JSON, with the Connection's login", func() {
		Expect(post("JSON", "Bearer")).To(Succeed())
		Expect(requests[0].Header).To(And(HaveKeyWithValue("Authorization", ConsistOf("Bearer t0ken")), HaveKeyWithValue("Content-Type", ConsistOf("application/json"))))
		Expect(bodies).To(ConsistOf(MatchJSON(`{"id": "m1", "time": "2026-10-17T12:30:05Z", "kind": "Datasource", "namespace": "shop", "name": "sales",
			"summary": "` + summary + `", "command": "` + command + `", "ended": [{"days": ["2026-10-15"], "state": "Complete"}],
			"started": [{"days": ["2026-10-16"], "state": "Failed", "cause": "in/<!channel> *a* @here [b](http://www.c.example)  Bcc: x.csv has …"}]}`)))
	})

	It("suggests no repair for a Run that is waiting", func() {
		state = book.Pending
		Expect(post("Slack", "Bearer")).To(Succeed())
		Expect(bodies).To(ConsistOf(And(ContainSubstring(`To see it: kubectl daybook runs datasource/sales -n shop"`), Not(ContainSubstring("repair")))))
	})

	It("is signed over its timestamp and body", func() {
		Expect(post("JSON", "Signature")).To(Succeed())
		mac := hmac.New(sha256.New, []byte("k3y"))
		mac.Write([]byte("1792240205." + bodies[0]))
		Expect(requests[0].Header.Get("Daybook-Timestamp")).To(Equal("1792240205"))
		Expect(requests[0].Header.Get("Daybook-Signature")).To(Equal("sha256=" + hex.EncodeToString(mac.Sum(nil))))
	})

	DescribeTable("goes to a secret URL with no markup", func(format, part, whole string) {
		Expect(post(format, "SecretURL")).To(Succeed())
		parts := fmt.Sprintf(part+","+part+","+part+","+part+","+part, summary, started, ended, "To put it right: "+command, asOf)
		Expect(bodies).To(ConsistOf(MatchJSON(fmt.Sprintf(whole, parts))))
		Expect(requests[0].RequestURI).To(Equal(hidden))
	},
		Entry("for Slack", "Slack", `{"type": "section", "text": {"type": "plain_text", "emoji": false, "text": "%s"}}`, `{"text": "`+summary+`", "blocks": [%s]}`),
		Entry("for Teams", "Teams", `{"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": "%s"}]}`,
			`{"type": "message", "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": null, "content":
			{"$schema": "http://adaptivecards.io/schemas/adaptive-card.json", "type": "AdaptiveCard", "version": "1.2", "body": [%s]}}]}`),
	)

	It("names a webhook's refusal rather than wait past the Run's timeout", func() {
		answer, deadline = http.StatusServiceUnavailable, time.Now()
		Expect(post("JSON", "Bearer")).To(MatchError(MatchRegexp("503 .*spec.timeout leaves no time")))
		Expect(requests).To(HaveLen(1))
	})

	It("keeps a secret URL out of its errors, and to the Connection's baseURL", func() {
		answer = http.StatusNotFound
		Expect(post("Slack", "SecretURL")).To(MatchError(And(ContainSubstring("404 Not Found: no hook at [hidden]"), Not(MatchRegexp("secretp|secrets|T000")))))
		other := httptest.NewServer(server.Config.Handler)
		DeferCleanup(other.Close)
		for _, url := range []string{other.URL + hidden, server.URL + "/other" + hidden, hidden} {
			secret["url"] = []byte(url)
			Expect(post("Slack", "SecretURL")).To(MatchError(And(ContainSubstring("does not start with baseURL"), Not(ContainSubstring("T000")))))
		}
		Expect(requests).To(HaveLen(1))
	})
})
