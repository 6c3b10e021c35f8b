package httpclient

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"time"

	"daybook.dev/daybook/internal/connector/egress"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/ambient"
)

const idleObjectConnections = 64

// ForObjects tunes a transport for an object store's own library, which makes and retries the requests.
// stall is how long a connection may carry nothing. Default: 2 minutes.
func ForObjects(transport *http.Transport, caBundle string, stall time.Duration) (_ *http.Transport, err error) {
	if transport.TLSClientConfig, err = TLSConfig(caBundle); err != nil {
		return nil, err
	}
	stall, dial := cmp.Or(stall, defaultStallTimeout), transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return stallConn{conn, stall}, nil
	}
	transport.MaxIdleConnsPerHost, transport.IdleConnTimeout = idleObjectConnections, stall/2
	// An object stored with Content-Encoding: gzip must arrive as the bytes that were listed.
	transport.DisableCompression = true
	return transport, nil
}

// Unreachable explains an error of such a transport that no retry can help. For any other it returns nil.
func Unreachable(err error) error {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault.Permanentf("%w; for a private CA, set caBundle", err)
	}
	if refusal, ok := errors.AsType[egress.Refusal](err); ok {
		return fault.Permanentf("%w", refusal)
	}
	if errors.Is(err, ambient.ErrMetadata) {
		return fault.Permanentf("endpoint: %w", ambient.ErrMetadata)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return fault.Permanentf("the store does not speak TLS: check the endpoint's scheme and port")
	}
	return nil
}

// stallConn fails once no byte has moved in either direction for limit, however long the whole transfer takes.
type stallConn struct {
	net.Conn
	limit time.Duration
}

func (c stallConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.limit))
	return c.Conn.Read(p)
}

func (c stallConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.limit))
	return c.Conn.Write(p)
}
