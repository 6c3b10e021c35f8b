package s3

import (
	"net/http"
	"sync"

	"daybook.dev/daybook/internal/connector/redact"
)

// tokenRecorder records each session token as it is sent, since those of a workload identity are not in the Config.
type tokenRecorder struct {
	next    http.RoundTripper
	secrets *redact.Secrets
	seen    sync.Map
}

func (t *tokenRecorder) RoundTrip(request *http.Request) (*http.Response, error) {
	token := request.Header.Get("X-Amz-Security-Token")
	once, _ := t.seen.LoadOrStore(token, new(sync.Once))
	once.(*sync.Once).Do(func() { t.secrets.Add(token) })
	return t.next.RoundTrip(request)
}
