package httpclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/semaphore"

	"daybook.dev/daybook/internal/connector/redact"
	"daybook.dev/daybook/internal/fault"
)

const (
	renewEarly     = time.Minute
	maxTokenAnswer = 1 << 20
)

// OAuth2 is a login by client credentials.
type OAuth2 struct {
	TokenURL, ClientID, ClientSecret string
	Scopes                           []string
	// Audience and Resource name the API that a token is for. Each is sent if it is set.
	Audience, Resource string
	// InBody sends the login as form fields. Without it Basic is tried first, and then the form.
	InBody bool
	// AssertionFile holds a JWT that takes the place of ClientSecret. It is read anew for each token, since it is short-lived.
	AssertionFile string
}

// TokenSource keeps one token for any number of goroutines.
type TokenSource struct {
	client        *Client
	assertionFile string
	current       atomic.Pointer[lease]
	// lock guards the fields below it. Unlike a mutex, it lets a wait be canceled.
	lock    *semaphore.Weighted
	login   clientcredentials.Config
	refusal error
}

type lease struct {
	token *oauth2.Token
	// until is zero when the server named no expiry.
	until time.Time
}

// NewTokenSource checks the login. It fetches no token yet.
func NewTokenSource(login OAuth2, options Options) (*TokenSource, error) {
	client, err := New(Config{Options: options, BaseURL: login.TokenURL})
	if err != nil {
		return nil, fmt.Errorf("tokenURL: %w", err)
	}
	client.sameOriginOnly = true
	id, secret := strings.TrimSpace(login.ClientID), strings.TrimSpace(login.ClientSecret)
	client.secrets.Add(secret, basic(url.QueryEscape(id), url.QueryEscape(secret)))
	source := &TokenSource{client: client, assertionFile: login.AssertionFile, lock: semaphore.NewWeighted(1), login: clientcredentials.Config{
		ClientID: id, ClientSecret: secret, TokenURL: login.TokenURL, Scopes: login.Scopes, AuthStyle: oauth2.AuthStyleInHeader,
		EndpointParams: url.Values{},
	}}
	for name, value := range map[string]string{"audience": login.Audience, "resource": login.Resource} {
		if value != "" {
			source.login.EndpointParams.Set(name, value)
		}
	}
	if login.InBody || login.AssertionFile != "" {
		source.login.AuthStyle = oauth2.AuthStyleInParams
	}
	return source, nil
}

// Token returns the token, and gets a new one when it is about to expire or was refused.
func (s *TokenSource) Token(ctx context.Context) (*oauth2.Token, error) {
	if err := s.lock.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.lock.Release(1)
	clock := s.client.config.Clock
	if held := s.current.Load(); held != nil && (held.until.IsZero() || clock.Now().Before(held.until)) {
		return held.token, nil
	}
	// A wrong secret is not tried again by each caller, which could lock the account.
	if s.refusal != nil {
		return nil, s.refusal
	}
	token, err := s.fetch(ctx)
	if err != nil {
		err = fmt.Errorf("getting an OAuth2 token: %w", err)
		if fault.IsPermanent(err) {
			s.refusal = err
		}
		return nil, err
	}
	s.client.secrets.Add(token.AccessToken)
	held := &lease{token: token}
	if !token.Expiry.IsZero() {
		life := time.Until(token.Expiry)
		held.until = clock.Now().Add(life - min(renewEarly, life/2))
	}
	s.current.Store(held)
	return token, nil
}

// Refused drops a token that Token returned. However many callers report it, it is replaced once.
func (s *TokenSource) Refused(token *oauth2.Token) {
	if held := s.current.Load(); held != nil && held.token == token {
		s.current.CompareAndSwap(held, nil)
	}
}

// Secrets returns those of the login and the proxy, and each token that has been issued.
func (s *TokenSource) Secrets() *redact.Secrets { return s.client.secrets }

// Close ends idle connections.
func (s *TokenSource) Close() { s.client.Close() }

func (s *TokenSource) readAssertion() error {
	if s.assertionFile == "" {
		return nil
	}
	content, err := os.ReadFile(s.assertionFile)
	if err != nil {
		// A missing path in the chain would pass for a missing file in the store.
		return fault.Permanentf("reading the pod's token: %s", err.Error())
	}
	assertion := strings.TrimSpace(string(content))
	s.client.secrets.Add(assertion)
	s.login.EndpointParams.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
	s.login.EndpointParams.Set("client_assertion", assertion)
	return nil
}

func (s *TokenSource) fetch(ctx context.Context) (*oauth2.Token, error) {
	if err := s.readAssertion(); err != nil {
		return nil, err
	}
	ctx = context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: lent{client: s.client, limit: maxTokenAnswer, isLogin: true}})
	token, err := s.login.Token(ctx)
	if s.login.AuthStyle == oauth2.AuthStyleInHeader && isRefusal(err) {
		s.login.AuthStyle = oauth2.AuthStyleInParams
		token, err = s.login.Token(ctx)
	}
	if err == nil {
		return token, nil
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err
	}
	// The answer is not shown: it may hold a token under a name that is not known here.
	cause := "check tokenURL"
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		cause = s.client.Excerpt([]byte(refused.ErrorCode + " " + refused.ErrorDescription))
	}
	return nil, fault.Permanentf("the answer of %s holds no access_token: %s", s.client.Redact(s.client.base), cause)
}

func isRefusal(err error) bool {
	return errors.As(err, new(*oauth2.RetrieveError)) || errors.As(err, new(*StatusError)) && fault.IsPermanent(err)
}
