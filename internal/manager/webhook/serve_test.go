package webhook_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clocktesting "k8s.io/utils/clock/testing"
	webhookserver "sigs.k8s.io/controller-runtime/pkg/webhook"

	"daybook.dev/daybook/internal/manager/webhook"
)

// portless is a server that is called directly.
type portless struct{ webhookserver.Server }

func (portless) Start(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

var _ = Describe("DrainingServer", func() {
	var (
		now     *clocktesting.FakeClock
		server  *webhook.DrainingServer
		stop    context.CancelFunc
		stopped chan error
	)
	BeforeEach(func() {
		now, stopped = clocktesting.NewFakeClock(clock.Now()), make(chan error, 1)
		server = &webhook.DrainingServer{Server: portless{webhookserver.NewServer(webhookserver.Options{})}, Clock: now}
		server.Register(webhook.Path, http.NotFoundHandler())
		running, cancel := context.WithCancel(ctx)
		stop = cancel
		go func() { stopped <- server.Start(running) }()
	})
	call := func() http.Header {
		response := httptest.NewRecorder()
		server.WebhookMux().ServeHTTP(response, httptest.NewRequestWithContext(ctx, http.MethodPost, webhook.Path, nil))
		return response.Header()
	}
	callFor := func(seconds int) {
		GinkgoHelper()
		for range seconds {
			Eventually(now.HasWaiters).Should(BeTrue())
			Expect(stopped).NotTo(Receive())
			Expect(call()).To(HaveKeyWithValue("Connection", ConsistOf("close")))
			now.Step(time.Second)
		}
	}

	It("stops at once if nobody has called lately", func() {
		Expect(call()).NotTo(HaveKey("Connection"))
		now.Step(time.Minute)
		stop()
		Eventually(stopped).Should(Receive(BeNil()))
	})

	It("sends its callers away, and stops when they have left", func() {
		call()
		stop()
		callFor(5)
		Eventually(now.HasWaiters).Should(BeTrue())
		now.Step(2 * time.Second)
		Eventually(stopped).Should(Receive(BeNil()))
	})

	It("stops in the end though the calls go on", func() {
		call()
		stop()
		callFor(10)
		Eventually(stopped).Should(Receive(BeNil()))
	})
})
