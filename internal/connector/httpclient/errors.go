package httpclient

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"daybook.dev/daybook/internal/connector/egress"
	"daybook.dev/daybook/internal/connector/redact"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/plan/ambient"
)

// StatusError is an answer outside 2xx. It comes wrapped as permanent or transient: find it with errors.AsType.
type StatusError struct {
	Status int
	Header http.Header
	// Body is the answer's start with the credentials scrubbed, for a caller that knows the service's error codes.
	Body    []byte
	message string
}

func (e *StatusError) Error() string { return e.message }

// StatusOf returns the Status of the StatusError in err, or 0.
func StatusOf(err error) int {
	if refusal, ok := errors.AsType[*StatusError](err); ok {
		return refusal.Status
	}
	return 0
}

func (c *Client) statusError(method string, response *Response, body []byte) error {
	status := response.Status
	// Only a plain request is answered by a proxy itself.
	isPlain := response.URL.Scheme == "http"
	if status == http.StatusProxyAuthRequired && isPlain {
		return c.networkError(method+" "+c.Redact(response.URL), c.config.Dialer.LoginRefusal())
	}
	message := strings.TrimSpace(fmt.Sprintf("%s %s: the server answered %d %s", method, c.Redact(response.URL), status, http.StatusText(status)))
	if excerpt := c.Excerpt(redact.OutlineFailure(body)); excerpt != "" {
		message += ": " + excerpt
	}
	if (status == http.StatusUnauthorized || status == http.StatusForbidden) && !c.IsHome(response.URL) {
		message += "; this is another host, port or scheme than the Connection's, so it was sent no credential"
	}
	if isPlain && c.config.Dialer.IsProxied(response.URL.Hostname()) {
		message += "; this may be the proxy's own answer"
	}
	err := &StatusError{Status: status, Header: response.Header, Body: []byte(c.Scrub(string(body))), message: message}
	if err.isThrottled() || status == http.StatusRequestTimeout || status >= 500 && status != http.StatusNotImplemented {
		return fault.Transientf("%w", err)
	}
	return fault.Permanentf("%w", err)
}

var errHungUp = errors.New("the server hung up without an answer")

// networkError keeps only the text of err, which may quote what the server sent.
func (c *Client) networkError(what string, err error) error {
	if errors.Is(err, context.Canceled) {
		return fault.Transientf("%s: %w", what, context.Canceled)
	}
	if refusal, ok := errors.AsType[egress.Refusal](err); ok {
		return fault.Permanentf("%s: %w", what, refusal)
	}
	if errors.Is(err, ambient.ErrMetadata) {
		return fault.Permanentf("%s: %w", what, ambient.ErrMetadata)
	}
	if errors.Is(err, io.EOF) {
		return fault.Transientf("%s: %w", what, errHungUp)
	}
	text := c.Excerpt([]byte(err.Error()))
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault.Permanentf("%s: %s; for a private CA, set caBundle", what, text)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return fault.Permanentf("%s: the server does not speak TLS: check the URL's scheme and port", what)
	}
	return fault.Transientf("%s: %s", what, text)
}

func checkHeader(header http.Header) error {
	for name, values := range header {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(strings.Join(values, "")) {
			return fault.Permanentf("the header %q holds a character that HTTP forbids there, such as a line break", name)
		}
	}
	return nil
}

var secretHeader = lazy.Regexp(`(?i)auth|key|token|secret|passw|cookie|signature`)

// Hide keeps further secrets, such as a webhook's path, out of the client's errors.
func (c *Client) Hide(secrets ...string) { c.secrets.Add(secrets...) }

// Scrub hides each credential in text.
func (c *Client) Scrub(text string) string { return c.secrets.Scrub(text) }

// ScrubError hides each credential in the words of err.
func (c *Client) ScrubError(err error) error { return c.secrets.ScrubError(err) }

// Excerpt returns the start of what a server sent, on one line, with no credential and no query string.
func (c *Client) Excerpt(body []byte) string {
	return c.secrets.Excerpt(string(body[:min(len(body), redact.ExcerptSource)]))
}

// Redact returns u without its login, query and fragment.
func (c *Client) Redact(u *url.URL) string {
	if u == nil {
		return "a URL"
	}
	return c.Excerpt([]byte((&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()))
}

// noteHeaders registers as secrets the values of headers whose names suggest a credential.
func (c *Client) noteHeaders(header http.Header) {
	for name, values := range header {
		if secretHeader().MatchString(name) {
			for _, value := range values {
				_, afterScheme, _ := strings.Cut(value, " ")
				c.secrets.AddWhole(value, afterScheme)
			}
		}
	}
}
