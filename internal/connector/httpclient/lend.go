package httpclient

import (
	"bytes"
	"io"
	"net/http"
)

// maxLentAnswer bounds what a library is given of one answer.
const maxLentAnswer = 128 << 20

// Lend returns a transport by which a library's JSON requests become the Client's, which from then on makes that many
// attempts. None of the library's headers is sent, and an answer outside 2xx is a *StatusError.
func (c *Client) Lend(attempts int) http.RoundTripper {
	if c.config.Attempts = attempts; c.tokens != nil {
		c.tokens.client.config.Attempts = attempts
	}
	return lent{client: c, limit: maxLentAnswer}
}

// lent gives a library's requests the Client's retries, timeouts and redirect rules.
type lent struct {
	client *Client
	limit  int64
	// isLogin sends the library's headers too, and lets its request be repeated.
	isLogin bool
}

func (t lent) RoundTrip(request *http.Request) (answer *http.Response, err error) {
	ask := Request{Method: request.Method, URL: request.URL.String(), Repeatable: t.isLogin}
	if t.isLogin {
		ask.Header = request.Header
	}
	if request.Body != nil {
		defer request.Body.Close()
		if ask.Body, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	err = t.client.Do(request.Context(), ask, func(response *Response) error {
		body, err := io.ReadAll(io.LimitReader(response.Body, t.limit))
		if err == nil {
			answer = &http.Response{StatusCode: response.Status, Header: response.Header, ContentLength: int64(len(body)), Body: io.NopCloser(bytes.NewReader(body))}
		}
		return err
	})
	return answer, err
}
