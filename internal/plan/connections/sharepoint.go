package connections

import (
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/valid"
)

var (
	guid = lazy.Regexp(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)
	// pageOrShare matches what a browser's address bar or a sharing link has beyond a site.
	pageOrShare = lazy.Regexp(`(?i)\.aspx$|/_layouts/|^/:\w+:/|/Shared Documents(/|$)`)
)

func checkSharePoint(f *findings.List, spec *v1alpha1.ConnectionSpec) {
	path, site := specPath.Child("sharePoint"), spec.SharePoint
	if u := checkHTTPS(f, path.Child("siteURL"), site.SiteURL, "https://contoso.sharepoint.com/sites/finance"); u != nil && pageOrShare().MatchString(u.Path) {
		f.Conceal(path.Child("siteURL"), "end the URL at the site's name, as in /sites/finance: the library goes in library, and folders in the specs that use it")
	}
	if strings.Contains(site.Library, "/") {
		f.Conceal(path.Child("library"), "write the library's name alone: folders go in the specs that use it")
	}
	if !valid.IsHostName(site.TenantID) {
		f.Conceal(path.Child("tenantID"), "write the directory (tenant) id, or a domain such as contoso.onmicrosoft.com")
	}
	if !guid().MatchString(site.ClientID) {
		f.Conceal(path.Child("clientID"), "write the application (client) id, which looks like 00000000-0000-0000-0000-000000000000")
	}
	checkCloud(f, path.Child("loginURL"), site.LoginURL, "https://login.microsoftonline.us")
	checkCloud(f, path.Child("graphURL"), site.GraphURL, "https://graph.microsoft.us")
	refuseMetadata(f, path.Child("loginURL"), site.LoginURL)
	refuseMetadata(f, path.Child("graphURL"), site.GraphURL)
}

func checkCloud(f *findings.List, path *field.Path, address, example string) {
	if address == "" {
		return
	}
	if u := checkHTTPS(f, path, address, example); u != nil && strings.Trim(u.Path, "/") != "" {
		f.Conceal(path, "end the URL after its host, as in "+example)
	}
}

// checkHTTPS returns nil for a URL that it refuses. No message repeats the URL, which may hold a credential.
func checkHTTPS(f *findings.List, path *field.Path, address, example string) *url.URL {
	switch u, err := url.Parse(address); {
	case err != nil || u.Scheme != "https" || !valid.IsWebURL(u):
		f.Conceal(path, "write a URL that starts with https://, such as "+example)
	case u.User != nil:
		f.Conceal(path, "the URL cannot hold a login: that goes in the Secret")
	case strings.ContainsAny(address, "?#"):
		f.Conceal(path, "leave out the part from ? or # on, as in "+example)
	default:
		return u
	}
	return nil
}
