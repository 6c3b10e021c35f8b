// Package api makes calls to an HTTP API and follows their pages. It finds the first page, and makes sure that the
// last one is really the last. Package answer reads each page.
package api

import (
	"context"
	"fmt"
	"io"
	"iter"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/utils/ptr"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector/api/answer"
	"daybook.dev/daybook/internal/connector/httpclient"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/lazy"
)

// maxPages is the most pages in one call.
const maxPages = 10_000

// Config is what all calls of a Datasource share.
type Config struct {
	Response v1alpha1.APIResponse
	// Pagination is nil when a call has one page.
	Pagination *v1alpha1.Pagination
	// ScanCSV is needed for the format CSV.
	ScanCSV answer.ScanCSV
	// ScratchDir holds large answers while they are read. Default: the system's temporary directory.
	ScratchDir string
}

// Request is a call with its placeholders resolved.
type Request struct {
	// Number is passed to ScanCSV.
	Number int
	// Label starts the messages about this call, such as "day=2026-10-17: ".
	Label string
	// Method defaults to GET.
	Method string
	// Path is already escaped, and is added to the client's BaseURL.
	Path string
	// Query and Headers are plain text, not escaped. A name may repeat.
	Query, Headers []v1alpha1.NameValue
	// Body is JSON, or empty.
	Body []byte
}

// Page is what one answer held.
type Page struct {
	// Name is for messages, such as "GET /v2/orders, page 3". Call is that without the page. They hold no query and no credential.
	Name, Call string
	// Size is the length of the answer in bytes, after it is decompressed.
	Size int64
	// Records counts the rows in Content, after explode; in a large CSV answer without pagination, its lines.
	// At 0 Content may be empty, and there is nothing to load.
	Records int
	// CSV says that Content is the answer as it came. Otherwise it is JSON lines: an object on each line, not flattened.
	// A keyed record starts with "_key". A record that is no object is {"value": it}. An exploded item stands where
	// its list stood, and a record whose list is empty or null is kept without it.
	CSV bool
	// Content can be read until the loop over the pages goes on or ends.
	Content io.Reader
}

// Source makes a Datasource's calls. Share one between goroutines: it lets one large answer at a time into memory,
// and the others wait on disk. A slow reader of a Page blocks no other call.
type Source struct {
	client *httpclient.Client
	config Config
	reader *answer.Reader
	// pagination is nil when a call has one page.
	pagination *v1alpha1.Pagination
	// verifiesEnd is false when any answer without records may end a call.
	verifiesEnd bool
	// startsAtOne is set once a call has shown that the server has no page 0.
	startsAtOne atomic.Bool
	mutex       sync.Mutex
	crossCheck  CrossCheck
}

// New takes a config that has passed plan/check, and sends nothing.
// The client has the base URL, the login and minInterval, and stays the caller's to close.
func New(client *httpclient.Client, config Config) (*Source, error) {
	s := &Source{client: client, config: config, verifiesEnd: true}
	if p := config.Pagination; p != nil && p.Type != v1alpha1.PaginationNone {
		s.pagination, s.verifiesEnd = p, ptr.Deref(p.VerifyEnd, true)
	}
	var err error
	s.reader, err = answer.NewReader(answer.Config{Response: config.Response, Pagination: s.pagination, ScanCSV: config.ScanCSV, Excerpt: client.Excerpt})
	if err != nil {
		return nil, fault.Permanentf("%w", err)
	}
	return s, nil
}

// Pages makes the call, and asks for each page only once the one before it was used, so a loop may stop early.
// It yields every page, an empty one too. An error is the last thing yielded: it is marked permanent or transient,
// is safe to print, and means that the pages before it are not the whole result. After all calls, check CrossCheck().Err.
func (s *Source) Pages(ctx context.Context, request Request) iter.Seq2[Page, error] {
	return func(yield func(Page, error) bool) {
		c, err := s.newCaller(request)
		if err == nil {
			defer c.close()
			err = c.run(ctx, func(page Page) bool { return yield(page, nil) })
		}
		if err != nil {
			yield(Page{}, fmt.Errorf("%s%w", request.Label, err))
		}
	}
}

// CrossCheck returns what the calls that have ended leave to be checked against each other.
func (s *Source) CrossCheck() CrossCheck {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.crossCheck
}

// below returns the request's URL under base. It keeps a query that base or the path already has.
func (r Request) below(base *url.URL) (*url.URL, error) {
	path, pathQuery, _ := strings.Cut(r.Path, "?")
	target := *base
	if path != "" {
		var err error
		// net/url would drop the whole spelling, and so turn %2F into a slash, for one character that it wants escaped.
		path = unescaped().ReplaceAllStringFunc(path, url.PathEscape)
		target.RawPath = strings.TrimSuffix(base.EscapedPath(), "/") + "/" + strings.TrimPrefix(path, "/")
		if target.Path, err = url.PathUnescape(target.RawPath); err != nil {
			return nil, fault.Permanentf("the path has a %% that starts no escape: write it as %%25")
		}
	}
	query := []string{base.RawQuery, pathQuery}
	for _, parameter := range r.Query {
		query = append(query, httpclient.EscapeQuery(parameter.Name)+"="+httpclient.EscapeQuery(parameter.Value))
	}
	target.RawQuery = strings.Join(slices.DeleteFunc(query, func(part string) bool { return part == "" }), "&")
	return &target, nil
}

var unescaped = lazy.Regexp(`[^\w.~!$&'()*+,;=:@/%\[\]-]`)
