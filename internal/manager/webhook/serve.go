package webhook

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/utils/clock"
	webhookserver "sigs.k8s.io/controller-runtime/pkg/webhook"
)

const (
	// quietPeriod without a call shows that the API servers have moved to other replicas.
	quietPeriod = 3 * time.Second
	// longestDrain leaves room within the pod's grace period.
	longestDrain = 10 * time.Second
)

// DrainingServer goes on answering when it is told to stop, until its callers have left.
//
// An API server keeps its connections to a pod that has left the Service, and does not repeat a call that is cut off.
// So each answer during the drain ends its connection, and the next call goes through the Service.
type DrainingServer struct {
	webhookserver.Server
	Clock clock.Clock

	draining atomic.Bool
	lastCall atomic.Pointer[time.Time]
}

// Register implements webhookserver.Server.
func (s *DrainingServer) Register(path string, hook http.Handler) {
	s.Server.Register(path, http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		s.lastCall.Store(new(s.Clock.Now()))
		if s.draining.Load() {
			response.Header().Set("Connection", "close")
		}
		hook.ServeHTTP(response, request)
	}))
}

// Start implements webhookserver.Server.
func (s *DrainingServer) Start(ctx context.Context) error {
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() {
		s.drain()
		stop()
	})()
	return s.Server.Start(serving)
}

func (s *DrainingServer) drain() {
	s.draining.Store(true)
	began := s.Clock.Now()
	for last := s.lastCall.Load(); last != nil; last = s.lastCall.Load() {
		left := min(quietPeriod-s.Clock.Since(*last), longestDrain-s.Clock.Since(began))
		if left <= 0 {
			return
		}
		<-s.Clock.After(left)
	}
}
