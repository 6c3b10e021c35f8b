package azureblob

import (
	"net/http"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"golang.org/x/oauth2"

	"daybook.dev/daybook/internal/connector/httpclient"
	"daybook.dev/daybook/internal/fault"
)

// The retries are few because the Run is retried too.
const (
	requestRetries = 3
	firstDelay     = 200 * time.Millisecond
)

// sender is the library's way to the network. It adds a SAS or a token only as a request leaves, so the library has
// neither to put in an error or a log. It follows no redirect.
type sender struct {
	transport *http.Transport
	// At most one of these is set. The library itself signs with an account key.
	sas    string
	tokens *httpclient.TokenSource
}

// final is an error that is already explained, and that the library must not retry.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

// NonRetriable is the library's mark.
func (final) NonRetriable() {}

// Do implements policy.Transporter.
func (s *sender) Do(request *http.Request) (*http.Response, error) {
	signed := request.Clone(request.Context())
	if s.sas != "" {
		signed.URL.RawQuery = strings.TrimPrefix(signed.URL.RawQuery+"&"+s.sas, "&")
	}
	var token *oauth2.Token
	if s.tokens != nil {
		var err error
		if token, err = s.tokens.Token(request.Context()); fault.IsPermanent(err) {
			return nil, final{fault.Permanentf("%w; check the identity's federated credential, which must name the pod's service account", err)}
		} else if err != nil {
			return nil, final{err}
		}
		signed.Header.Set("Authorization", "Bearer "+token.AccessToken)
	}
	response, err := s.transport.RoundTrip(signed)
	if cause := httpclient.Unreachable(err); cause != nil {
		return nil, final{cause}
	} else if err != nil {
		return nil, err
	}
	if token != nil && response.StatusCode == http.StatusUnauthorized {
		s.tokens.Refused(token)
	}
	response.Request = request
	return response, nil
}

func (s *sender) retries() policy.RetryOptions {
	return policy.RetryOptions{MaxRetries: requestRetries, RetryDelay: firstDelay, ShouldRetry: func(response *http.Response, err error) bool {
		return err != nil || isTransient(response.StatusCode) || s.tokens != nil && response.StatusCode == http.StatusUnauthorized
	}}
}

func isTransient(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented
}

func (s *sender) close() {
	s.transport.CloseIdleConnections()
	if s.tokens != nil {
		s.tokens.Close()
	}
}
