package httpclient

import (
	"net/http"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/connector/egress"
)

// Connect returns a client with an http Connection's login. It sends nothing.
func Connect(spec v1alpha1.ConnectionSpec, access connector.Access, minInterval time.Duration) (*Client, error) {
	return New(Config{
		Options: OptionsOf(spec, access), BaseURL: spec.HTTP.BaseURL, Header: HeaderOf(spec.HTTP.Headers),
		Auth: authOf(spec.HTTP.Auth, access.Secret), MinInterval: minInterval,
	})
}

// HeaderOf returns a spec's headers. A name may repeat.
func HeaderOf(pairs []v1alpha1.NameValue) http.Header {
	header := http.Header{}
	for _, h := range pairs {
		header.Add(h.Name, h.Value)
	}
	return header
}

// OptionsOf returns the Options for any requests that a Connection makes.
func OptionsOf(spec v1alpha1.ConnectionSpec, access connector.Access) Options {
	return Options{CABundle: spec.CABundle, Dialer: egress.For(spec, access.Secret), Deadline: access.Deadline}
}

// OAuth2Of returns a client's login, with the id and the secret from a Connection's Secret.
func OAuth2Of(client v1alpha1.OAuth2Client, secret map[string]string) *OAuth2 {
	return &OAuth2{
		TokenURL: client.TokenURL, Scopes: client.Scopes, Audience: client.Audience, Resource: client.Resource,
		ClientID: secret["clientID"], ClientSecret: secret["clientSecret"],
	}
}

func authOf(auth v1alpha1.HTTPAuth, secret map[string]string) Auth {
	switch auth.Type {
	case v1alpha1.AuthBearer:
		return Auth{Bearer: secret["token"]}
	case v1alpha1.AuthAPIKey:
		return Auth{Key: secret["token"], KeyHeader: auth.Header, KeyQuery: auth.Query}
	case v1alpha1.AuthBasic:
		return Auth{Username: secret["username"], Password: secret["password"]}
	case v1alpha1.AuthOAuth2:
		return Auth{OAuth2: OAuth2Of(auth.OAuth2Client, secret)}
	case v1alpha1.AuthSigV4:
		return Auth{SigV4: SigV4{auth.Region, auth.Service, secret["accessKeyID"], secret["secretAccessKey"], secret["sessionToken"]}}
	default:
		return Auth{}
	}
}
