package httpclient

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"

	"daybook.dev/daybook/internal/connector/redact"
	"daybook.dev/daybook/internal/fault"
)

const maxRedirects = 10

// attempt is one try of a request, with its redirects.
type attempt struct {
	Request
	// token went with the last hop, if any did.
	token *oauth2.Token
	// sent is whether a server may have acted on the request.
	sent atomic.Bool
	// final is whether the error comes from getting a token, which has had its own retries.
	final bool
	body  *watchedBody
}

// follow handles redirects itself: net/http would give headers to another port or scheme, and add a Referer.
func (c *Client) follow(ctx context.Context, a *attempt) (*Response, error) {
	target, err := url.Parse(a.URL)
	for range maxRedirects + 1 {
		if err != nil || !isWeb(target) {
			return nil, fault.Permanentf("a request, link or redirect leads to something that is no http or https URL")
		}
		var response *Response
		if response, err = c.hop(ctx, a, target); err != nil {
			return nil, err
		}
		if response.Status/100 == 2 {
			return response, nil
		}
		text, _ := io.ReadAll(io.LimitReader(response.Body, redact.ExcerptSource))
		_ = response.Body.Close()
		location := response.Header.Get("Location")
		if response.Status/100 != 3 || location == "" {
			return nil, c.statusError(a.Method, response, text)
		}
		if target, err = target.Parse(location); err == nil {
			if refusal := c.redirect(a, response, target); refusal != nil {
				return nil, refusal
			}
		}
	}
	return nil, fault.Permanentf("%s %s: more than %d redirects", a.Method, c.Redact(target), maxRedirects)
}

func (c *Client) redirect(a *attempt, from *Response, to *url.URL) error {
	what := fmt.Sprintf("%s %s: redirected (%d) to %s", a.Method, c.Redact(from.URL), from.Status, c.Redact(to))
	switch {
	case c.sameOriginOnly && !c.IsHome(to):
		return fault.Permanentf("%s, and the login goes to no other host, port or scheme: fix the URL", what)
	case from.Status == http.StatusSeeOther:
		a.Method, a.Body = http.MethodGet, nil
	case a.Method != http.MethodGet && from.Status != http.StatusTemporaryRedirect && from.Status != http.StatusPermanentRedirect:
		return fault.Permanentf("%s, which would drop the request's body: use that URL instead", what)
	}
	return nil
}

func (c *Client) hop(ctx context.Context, a *attempt, target *url.URL) (*Response, error) {
	request, err := http.NewRequestWithContext(ctx, a.Method, target.String(), bytes.NewReader(a.Body))
	if err != nil {
		return nil, fault.Permanentf("%s %s is no valid request", a.Method, c.Redact(target))
	}
	request.URL.User = nil
	request.URL.RawQuery = strings.ReplaceAll(request.URL.RawQuery, " ", "%20")
	request.Header.Set("User-Agent", "Daybook")
	if len(a.Body) > 0 {
		request.Header.Set("Content-Type", "application/json")
	}
	home := c.IsHome(target)
	if err := c.await(ctx, a, home); err != nil {
		return nil, err
	}
	if home {
		c.sign(request, a.Header, a.token)
		if err := c.config.Auth.SigV4.sign(request, a.Body, c.config.Clock.Now()); err != nil {
			return nil, err
		}
	} else {
		// A server that builds its links from the request puts the key into them.
		request.URL.RawQuery = dropParameters(request.URL.RawQuery, func(_, value string) bool { return c.secrets.Holds(value) })
	}
	return c.exchange(a, request, target)
}

// await gets the token and waits for the rate limit. It asks for the token before the wait, so that requests do not
// bunch up behind a slow login, and again after it, in case the token has expired.
func (c *Client) await(ctx context.Context, a *attempt, home bool) error {
	a.token = nil
	login := func() (err error) {
		if home && c.tokens != nil {
			a.token, err = c.tokens.Token(ctx)
			a.final = err != nil
		}
		return err
	}
	if err := login(); err != nil {
		return err
	}
	if err := c.pace.wait(ctx); err != nil {
		return err
	}
	return login()
}

func (c *Client) exchange(a *attempt, request *http.Request, target *url.URL) (*Response, error) {
	if err := checkHeader(request.Header); err != nil {
		return nil, err
	}
	limit := c.config.StallTimeout
	ctx, cancel := context.WithCancelCause(request.Context())
	watchdog := time.AfterFunc(limit, func() { cancel(fmt.Errorf("the server sent nothing for %s", limit)) })
	describe := func(err error) error {
		return c.networkError(request.Method+" "+c.Redact(target), cmp.Or(context.Cause(ctx), err))
	}
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { a.sent.Store(true) }}
	answer, err := c.transport.RoundTrip(request.WithContext(httptrace.WithClientTrace(ctx, trace))) //nolint:bodyclose // watchedBody closes it.
	watchdog.Stop()
	if err != nil {
		defer cancel(nil)
		return nil, describe(err)
	}
	a.body = &watchedBody{body: answer.Body, limit: limit, watchdog: watchdog, cancel: cancel, describe: describe}
	return &Response{Status: answer.StatusCode, Header: answer.Header, URL: target, ContentLength: answer.ContentLength, Body: a.body}, nil
}
