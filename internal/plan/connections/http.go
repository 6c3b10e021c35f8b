package connections

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/valid"
)

var (
	httpPath = specPath.Child("http")
	authPath = httpPath.Child("auth")
)

var httpLogins = map[v1alpha1.HTTPAuthType]Login{
	v1alpha1.AuthBearer: {Keys: [][]string{{"token"}}},
	v1alpha1.AuthAPIKey: {Keys: [][]string{{"token"}}},
	// Many APIs take a key as one of the two, and leave the other empty.
	v1alpha1.AuthBasic:     {Keys: [][]string{{"username", "password"}}, Hint: "username and password"},
	v1alpha1.AuthOAuth2:    clientCredentials,
	v1alpha1.AuthSigV4:     {Keys: [][]string{{"accessKeyID"}, {"secretAccessKey"}}},
	v1alpha1.AuthSignature: {Keys: [][]string{{"signingKey"}}},
	v1alpha1.AuthSecretURL: {Keys: [][]string{{"url"}}},
}

func httpExposesLogin(spec *v1alpha1.ConnectionSpec) bool {
	return spec.SecretRef != nil && (hasScheme(spec.HTTP.BaseURL, "http") || hasScheme(spec.HTTP.Auth.TokenURL, "http"))
}

func checkHTTP(f *findings.List, spec *v1alpha1.ConnectionSpec) {
	auth := spec.HTTP.Auth
	base := checkServiceURL(f, httpPath.Child("baseURL"), spec.HTTP.BaseURL, "https://api.shop.example/v2")
	if base != nil && (base.RawQuery != "" || base.ForceQuery) {
		f.Conceal(httpPath.Child("baseURL"), "the URL ends after its path: parameters go in a Datasource's query, and a key in auth")
	}
	if _, logsIn := httpLogins[auth.Type]; !logsIn && spec.SecretRef != nil && !logsInToProxy(spec) {
		f.Required(authPath.Child("type"), "say how to log in with the Secret (Bearer, Basic, APIKey or OAuth2), or remove secretRef")
	}
	checkAuth(f, auth)
	CheckHeaders(f, httpPath.Child("headers"), spec.HTTP.Headers, auth)
	for i, header := range spec.HTTP.Headers {
		if err := placeholders.CheckText(header.Value); err != nil {
			f.Conceal(httpPath.Child("headers").Index(i).Child("value"), err.Error())
		}
	}
	refuseMetadata(f, httpPath.Child("baseURL"), spec.HTTP.BaseURL)
	refuseMetadata(f, authPath.Child("tokenURL"), auth.TokenURL)
}

// checkServiceURL returns nil after a fault. No message repeats the URL, which may hold a login or a key.
func checkServiceURL(f *findings.List, path *field.Path, text, example string) *url.URL {
	parsed, err := url.Parse(text)
	switch {
	case err != nil || !valid.IsWebURL(parsed):
		f.Conceal(path, "write a URL that starts with https:// or http://, such as "+example)
	case parsed.User != nil:
		f.Conceal(path, "the URL cannot hold a login: that goes in the Secret")
	case strings.ContainsAny(text, "{}"):
		f.Conceal(path, "this is not a template: placeholders go in a Datasource's path")
	case strings.ContainsAny(text, "# ") || placeholders.CheckURLLevels(parsed.Path) != nil:
		f.Conceal(path, "the URL cannot hold a space, a # or a level . or ..: remove it")
	default:
		return parsed
	}
	return nil
}

func checkAuth(f *findings.List, auth v1alpha1.HTTPAuth) {
	onlyFor := func(kind v1alpha1.HTTPAuthType, name string, isSet bool) {
		if isSet && auth.Type != kind {
			f.Forbidden(authPath.Child(name), "only "+string(kind)+" has this, and the type is "+
				string(cmp.Or(auth.Type, v1alpha1.AuthNone))+": remove it, or change the type")
		}
	}
	onlyFor(v1alpha1.AuthAPIKey, "header", auth.Header != "")
	onlyFor(v1alpha1.AuthAPIKey, "query", auth.Query != "")
	onlyFor(v1alpha1.AuthOAuth2, "tokenURL", auth.TokenURL != "")
	onlyFor(v1alpha1.AuthOAuth2, "scopes", len(auth.Scopes) > 0)
	onlyFor(v1alpha1.AuthOAuth2, "audience", auth.Audience != "")
	onlyFor(v1alpha1.AuthOAuth2, "resource", auth.Resource != "")
	onlyFor(v1alpha1.AuthSigV4, "region", auth.Region != "")
	onlyFor(v1alpha1.AuthSigV4, "service", auth.Service != "")
	switch isKey := auth.Type == v1alpha1.AuthAPIKey; {
	case isKey && (auth.Header == "") == (auth.Query == ""):
		f.Required(authPath, "say where the key goes: set exactly one of header and query")
	case isKey && auth.Header != "":
		checkHeaderName(f, authPath.Child("header"), auth.Header)
	case auth.Type == v1alpha1.AuthOAuth2:
		checkTokenURL(f, authPath.Child("tokenURL"), auth.TokenURL)
	case auth.Type == v1alpha1.AuthSigV4 && (auth.Region == "" || auth.Service == "" || !regionName().MatchString(auth.Region+auth.Service)):
		f.Required(authPath, "SigV4 needs the codes of a region and a service, such as eu-south-1 and glue")
	}
}

func checkTokenURL(f *findings.List, path *field.Path, text string) {
	if text == "" {
		f.Required(path, "say where tokens come from")
		return
	}
	checkServiceURL(f, path, text, "https://login.shop.example/oauth/token")
}

var (
	headerName = lazy.Regexp("^[\\w!#$%&'*+.^`|~-]+$")
	// transportHeaders would be dropped from a request, or leave its answer unreadable.
	transportHeaders = []string{"host", "content-length", "transfer-encoding", "connection", "accept-encoding", "upgrade", "te", "trailer"}
)

func checkHeaderName(f *findings.List, path *field.Path, name string) {
	switch {
	case !headerName().MatchString(name):
		f.Conceal(path, "write the header's name alone, in letters, digits and -, with no colon or space")
	case slices.Contains(transportHeaders, strings.ToLower(name)):
		f.Invalid(path, name, "Daybook sets this header itself: remove it")
	}
}

// CheckHeaders checks the names of the headers that go out with a login.
func CheckHeaders(f *findings.List, list *field.Path, headers []v1alpha1.NameValue, auth v1alpha1.HTTPAuth) {
	login := auth.Header
	if _, logsIn := httpLogins[auth.Type]; logsIn && auth.Type != v1alpha1.AuthAPIKey {
		login = "Authorization"
	}
	seen := map[string]bool{}
	for i, header := range headers {
		path := list.Index(i).Child("name")
		checkHeaderName(f, path, header.Name)
		switch {
		case f.Refused(path):
		case strings.EqualFold(header.Name, login):
			f.Invalid(path, header.Name, "the Connection's auth sets this header: remove it")
		case seen[strings.ToLower(header.Name)]:
			f.Invalid(path, header.Name, "this header is named twice: join its values with a comma")
		default:
			valid.WarnOfCredential(f, list.Index(i), header.Name)
		}
		seen[strings.ToLower(header.Name)] = true
	}
}
