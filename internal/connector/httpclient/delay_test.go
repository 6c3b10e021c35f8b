package httpclient_test

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/connector/httpclient"
	"daybook.dev/daybook/internal/fault"
)

var _ = Describe("Throttling", func() {
	// The server's clock is weeks behind the client's.
	date := time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)
	later := date.Add(40 * time.Second)
	limit := func(status int, prefix, remaining string, reset any) http.HandlerFunc {
		return answer(status, "Date", date.Format(http.TimeFormat), prefix+"-Remaining", remaining, prefix+"-Reset", fmt.Sprint(reset))
	}
	saying := func(words string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			limit(403, "X-RateLimit", "4000", later.Unix())(w, r)
			fmt.Fprint(w, words)
		}
	}

	DescribeTable("is waited out", func(refusal http.HandlerFunc, least, most int) {
		url := failOnce(refusal)
		client, clock := open(httpclient.Config{BaseURL: url})
		Expect(get(client, url)).To(Equal("whole"))
		Expect(clock.slept).To(HaveExactElements(WithTransform(time.Duration.Seconds, And(BeNumerically(">=", least), BeNumerically("<=", most)))))
	},
		Entry("until an epoch second", limit(403, "X-RateLimit", "0", later.Unix()), 41, 41),
		Entry("until an epoch millisecond", limit(429, "X-Rate-Limit", "0", later.UnixMilli()), 41, 41),
		Entry("until a date", limit(429, "X-RateLimit", "", later.Format(time.RFC3339)), 41, 41),
		Entry("for some seconds", limit(403, "RateLimit", "0", 40), 41, 41),
		Entry("until a 403's reset, with no count of what remains", answer(403, "X-RateLimit-Reset", "40"), 41, 41),
		Entry("for a while, if the reset is past", limit(429, "X-RateLimit", "0", date.Unix()-5), 4, 5),
		Entry("for a while, if the reset is of a limit with room", limit(429, "X-RateLimit", "7", 3000), 4, 5),
		Entry("as a 403's Retry-After says", answer(403, "Retry-After", "7"), 7, 7),
		Entry("for a minute, in GitHub's words", saying(`{"message":"You have exceeded a secondary rate limit."}`), 60, 75),
		Entry("for a minute, in Google's words", saying(`{"error":{"errors":[{"reason":"userRateLimitExceeded"}]}}`), 60, 75),
	)

	It("is not read into a 403 that only carries the usual headers", func() {
		url := failOnce(saying(`{"message":"Resource not accessible"}`))
		client, _ := open(httpclient.Config{BaseURL: url})
		Expect(errorOf(get(client, url))).To(And(MatchError(ContainSubstring("403 Forbidden")), Satisfy(fault.IsPermanent)))
	})

	It("outlasts a window of a minute that each refused request starts anew", func() {
		var now func() time.Time
		var last atomic.Int64
		url := serve(func(w http.ResponseWriter, _ *http.Request) {
			if at := now().Unix(); at-last.Swap(at) < 60 {
				w.WriteHeader(http.StatusTooManyRequests)
			}
		}).URL
		client, clock := open(httpclient.Config{BaseURL: url})
		now = clock.Now
		Expect(get(client, url)).To(BeEmpty())
		Expect(get(client, url)).To(BeEmpty())
		Expect(clock.slept).To(HaveLen(5))
	})

	It("is left to the Run's retries when the reset is far off", func() {
		url := failOnce(limit(403, "X-RateLimit", "0", date.Add(50*time.Minute).Unix()))
		client, clock := open(httpclient.Config{BaseURL: url})
		Expect(errorOf(get(client, url))).To(And(MatchError(HaveSuffix("403 Forbidden; the rate limit lasts for another 50m0s")), Not(Satisfy(fault.IsPermanent))))
		Expect(clock.slept).To(BeEmpty())
	})
})

// stopAtSleep ends a context when the first wait begins.
type stopAtSleep struct {
	httpclient.Clock
	stop context.CancelFunc
}

func (c stopAtSleep) Sleep(ctx context.Context, _ time.Duration) error {
	c.stop()
	return ctx.Err()
}

var _ = Describe("The fault that was being retried is named", func() {
	var ctx context.Context
	var stop context.CancelFunc
	BeforeEach(func() {
		ctx, stop = context.WithCancel(context.Background())
		DeferCleanup(stop)
	})
	call := func(config httpclient.Config) error {
		client, err := httpclient.New(config)
		Expect(err).NotTo(HaveOccurred())
		defer client.Close()
		return client.Do(ctx, httpclient.Request{URL: config.BaseURL}, func(*httpclient.Response) error { return nil })
	}
	// A crash that was cut short must not count as the sign that there is no page 0.
	nameIt := And(MatchError(context.Canceled), MatchError(HaveSuffix("500 Internal Server Error")), Not(Satisfy(httpclient.IsCrash)))

	It("when the time ends in a wait", func() {
		options := httpclient.Options{Clock: stopAtSleep{&fakeClock{}, stop}}
		Expect(call(httpclient.Config{BaseURL: serve(answer(500)).URL, Options: options})).To(nameIt)
	})

	It("when it ends in a wait for a token", func() {
		options := httpclient.Options{Clock: stopAtSleep{&fakeClock{}, stop}}
		auth := httpclient.Auth{OAuth2: &httpclient.OAuth2{TokenURL: serve(answer(500)).URL}}
		Expect(call(httpclient.Config{BaseURL: serve(echo).URL, Options: options, Auth: auth})).To(nameIt)
	})

	It("when it ends in the next try", func() {
		var failed atomic.Bool
		url := serve(func(w http.ResponseWriter, r *http.Request) {
			if failed.Swap(true) {
				stop()
				hang(w, r)
			}
			w.WriteHeader(http.StatusInternalServerError)
		}).URL
		Expect(call(httpclient.Config{BaseURL: url, Options: httpclient.Options{Clock: &fakeClock{}}})).To(nameIt)
	})

	It("before a wait that the Run's timeout would cut short", func() {
		clock := &fakeClock{now: time.Now()}
		options := httpclient.Options{Clock: clock, Deadline: clock.now.Add(130 * time.Second)}
		Expect(call(httpclient.Config{BaseURL: serve(answer(500, "Retry-After", "60")).URL, Options: options})).To(And(
			MatchError(HaveSuffix("500 Internal Server Error; spec.timeout leaves no time to try again in 1m0s")),
			Not(Satisfy(fault.IsPermanent)), Not(Satisfy(httpclient.IsCrash))))
		Expect(clock.slept).To(HaveExactElements(time.Minute))
	})
})
