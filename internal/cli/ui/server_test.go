package ui_test

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/cli/ui"
	"daybook.dev/daybook/internal/plan/lookup"
	"daybook.dev/daybook/internal/plan/resolve"
)

// memory is a Source that records what it is asked. Requests are answered one at a time, so it needs no lock.
type memory struct {
	sales     *v1alpha1.Datasource
	err       error
	reads     int
	dryRunsAt []time.Time
	days      func(context.Context) ([]book.Day, error)
}

func (m *memory) Objects(context.Context) (ui.Objects, error) {
	m.reads++
	inbox := &v1alpha1.Connection{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "inbox"}, Spec: v1alpha1.ConnectionSpec{Volume: &v1alpha1.VolumeConnection{ClaimName: "inbox"}},
	}
	return ui.Objects{
		Feeds: []v1alpha1.Feed{m.sales.DeepCopy()}, Connections: []*v1alpha1.Connection{inbox},
		Book: func(ctx context.Context, _ v1alpha1.Feed, _ []v1alpha1.Run) (book.Copy, error) {
			days, err := m.days(ctx)
			return book.Copy{Days: days}, err
		},
	}, m.err
}

func (*memory) Runs(context.Context, v1alpha1.Feed) ([]v1alpha1.Run, error) { return nil, nil }

func (m *memory) DryRun(_ context.Context, _ v1alpha1.Feed, at time.Time) (*v1alpha1.Run, error) {
	m.dryRunsAt = append(m.dryRunsAt, at)
	return &v1alpha1.Run{Status: v1alpha1.RunStatus{Phase: v1alpha1.RunSucceeded, Result: &v1alpha1.RunResult{Found: []string{"a.csv"}}}}, nil
}

func (*memory) Flags(namespace string) string { return "-n " + namespace }

var (
	source *memory
	now    time.Time
	page   string
	// stop ends the server, which then closes stopped.
	stop    context.CancelFunc
	stopped chan struct{}
)

var _ = BeforeEach(func() {
	now = time.Date(2026, 10, 18, 12, 0, 0, 0, time.UTC)
	source = &memory{
		sales: &v1alpha1.Datasource{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "sales"}, Spec: v1alpha1.DatasourceSpec{
			Variables: []string{"day = today-3 .. today"}, Mode: v1alpha1.ModeAppend, Keys: []string{"_param_day"},
			Files: &v1alpha1.FilesSource{ConnectionRef: v1alpha1.Reference{Name: "inbox"}, Pattern: "{day}.csv"},
		}},
		days: func(context.Context) ([]book.Day, error) {
			return []book.Day{{Date: "2026-10-16", State: book.Incomplete, Rows: 7}}, nil
		},
	}
	listening, err := ui.Listen(0)
	Expect(err).NotTo(HaveOccurred())
	var ctx context.Context
	ctx, stop = context.WithCancel(context.Background())
	page, stopped = listening.URL(), make(chan struct{})
	go func() {
		defer GinkgoRecover()
		defer close(stopped)
		Expect(listening.Serve(ctx, ui.Options{
			Source: source, Title: "the shop", Namespace: "shop", Rules: lookup.Rules{Limits: resolve.DefaultLimits()}, Now: func() time.Time { return now },
		})).To(Succeed())
	}()
	DeferCleanup(func() { stop(); Eventually(stopped).Should(BeClosed()) })
})

// send returns the response as a recording, whose body needs no closing. It follows no redirect.
func send(method, path, body string, change func(*http.Request)) *httptest.ResponseRecorder {
	GinkgoHelper()
	request, err := http.NewRequest(method, page+path, strings.NewReader(body))
	Expect(err).NotTo(HaveOccurred())
	request.Close = true
	change(request)
	response, err := http.DefaultTransport.RoundTrip(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	recorded := httptest.NewRecorder()
	maps.Copy(recorded.Header(), response.Header)
	recorded.WriteHeader(response.StatusCode)
	Expect(io.Copy(recorded, response.Body)).Error().NotTo(HaveOccurred())
	return recorded
}

func unchanged(*http.Request) {}

func post(call, body string) *httptest.ResponseRecorder {
	GinkgoHelper()
	return send(http.MethodPost, "api/"+call, body, unchanged)
}

func ask[T any](call, body string) (answer T) {
	GinkgoHelper()
	response := post(call, body)
	Expect(response).To(HaveHTTPStatus(http.StatusOK))
	Expect(json.Unmarshal(response.Body.Bytes(), &answer)).To(Succeed())
	return answer
}

var _ = Describe("The server", func() {
	It("listens on loopback, with a new token each time", func(ctx context.Context) {
		Expect(page).To(MatchRegexp(`^http://127\.0\.0\.1:\d+/\w{26}/$`))
		other, err := ui.Listen(0)
		Expect(err).NotTo(HaveOccurred())
		Expect(path.Base(other.URL())).NotTo(Equal(path.Base(page)))
		ended, end := context.WithCancel(ctx)
		end()
		Expect(other.Serve(ended, ui.Options{})).To(Succeed())
	})

	It("serves the page's files, and adds the slash that their links need", func() {
		Expect(send(http.MethodGet, "", "", unchanged)).To(HaveHTTPBody(ContainSubstring("<title>Daybook</title>")))
		Expect(send(http.MethodGet, "page.js", "", unchanged)).To(HaveHTTPHeaderWithValue("Content-Type", ContainSubstring("javascript")))
		Expect(send(http.MethodGet, "", "", func(r *http.Request) { r.URL.Path = path.Clean(r.URL.Path) })).
			To(And(HaveHTTPStatus(http.StatusFound), HaveHTTPHeaderWithValue("Location", "/"+path.Base(page)+"/")))
	})

	It("cancels a request when it is stopped, and waits for that to clean up", func() {
		begun, cleanedUp := make(chan struct{}), make(chan struct{})
		source.days = func(ctx context.Context) ([]book.Day, error) {
			close(begun)
			<-ctx.Done()
			<-cleanedUp
			return nil, ctx.Err()
		}
		answered := make(chan int, 1)
		go func() { defer GinkgoRecover(); answered <- post("overview", "{}").Code }()
		Eventually(begun).Should(BeClosed())
		stop()
		Consistently(stopped).ShouldNot(BeClosed())
		close(cleanedUp)
		Eventually(answered).Should(Receive(Equal(http.StatusOK)))
	})
})
