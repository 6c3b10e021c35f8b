package api

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector/api/answer"
	"daybook.dev/daybook/internal/connector/httpclient"
	"daybook.dev/daybook/internal/connector/redact"
	"daybook.dev/daybook/internal/data/rawjson"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/lazy"
)

// pager holds the request for a call's next page. It does no I/O.
type pager struct {
	client     *httpclient.Client
	pagination *v1alpha1.Pagination
	request    httpclient.Request
	target     url.URL
	call       string
	// number counts pages from 1, and position is the page or the offset as the server counts.
	number   int
	position int64
	// seen has the number of the page that brought each cursor or link.
	seen map[[sha256.Size]byte]int
}

func isCounted(p *v1alpha1.Pagination) bool {
	return p != nil && (p.Type == v1alpha1.PaginationPage || p.Type == v1alpha1.PaginationOffset)
}

func newPager(client *httpclient.Client, pagination *v1alpha1.Pagination, request Request) (*pager, error) {
	target, err := request.below(client.BaseURL())
	if err != nil {
		return nil, err
	}
	p := &pager{client: client, pagination: pagination, target: *target, number: 1, seen: map[[sha256.Size]byte]int{}}
	p.request = httpclient.Request{Method: cmp.Or(request.Method, http.MethodGet), URL: target.String(), Header: httpclient.HeaderOf(request.Headers), Body: request.Body}
	p.call = p.request.Method + " " + client.Redact(&url.URL{Path: cmp.Or(target.Path, "/"), RawPath: target.RawPath})
	if pagination == nil {
		return p, nil
	}
	return p, p.begin()
}

func (p *pager) begin() error {
	if p.pagination.In == v1alpha1.InBody && len(p.request.Body) > 0 {
		body, err := rawjson.Parse(p.request.Body)
		if err != nil || body.Kind() != rawjson.Object {
			return fault.Permanentf("pagination.in is Body, so the body must be a JSON object")
		}
		p.request.Body = body
	}
	if p.pagination.SizeParam != "" && p.pagination.Size > 0 {
		p.set(p.pagination.SizeParam, number(int64(p.pagination.Size)))
	}
	switch {
	case !isCounted(p.pagination):
	case p.pagination.Start != nil:
		p.moveTo(int64(*p.pagination.Start))
	case p.pagination.Type == v1alpha1.PaginationPage:
		p.moveTo(1)
	default:
		p.moveTo(0)
	}
	return nil
}

func (p *pager) moveTo(position int64) {
	p.position = position
	p.set(p.pagination.Param, number(position))
}

// requestAt returns the request for another page or offset. A size of 0 keeps the usual one.
func (p *pager) requestAt(position int64, size int) httpclient.Request {
	other := *p
	if other.moveTo(position); size > 0 {
		return other.requestWithSize(size)
	}
	return other.request
}

func (p *pager) requestWithSize(size int) httpclient.Request {
	other := *p
	other.set(p.pagination.SizeParam, number(int64(size)))
	return other.request
}

func number(n int64) rawjson.Value { return strconv.AppendInt(nil, n, 10) }

func (p *pager) set(parameter string, v rawjson.Value) {
	if p.pagination.In == v1alpha1.InBody {
		p.request.Body = rawjson.Value(p.request.Body).With(strings.Split(parameter, "."), v)
		return
	}
	p.target.RawQuery = httpclient.SetQuery(p.target.RawQuery, parameter, v.Text())
	p.request.URL = p.target.String()
}

func (p *pager) name() string {
	if p.pagination == nil {
		return p.call
	}
	return fmt.Sprintf("%s, page %d", p.call, p.number)
}

// locate adds the page to an error that already names the URL.
func (p *pager) locate(err error) error {
	if p.number == 1 {
		return err
	}
	return fmt.Errorf("page %d: %w", p.number, err)
}

// continuation is what an answer says of the next page.
type continuation struct {
	// isEnd says that it names no further page, and isSame that it names itself.
	isEnd, isSame bool
}

// follow makes an answer's cursor or link the next request.
func (p *pager) follow(r *reply) (continuation, error) {
	if p.pagination.Type == v1alpha1.PaginationCursor {
		return p.followCursor(r.Next)
	}
	return p.followLink(r.Next, r.from, r.header)
}

func (p *pager) followCursor(cursor rawjson.Value) (continuation, error) {
	if cursor == nil {
		return continuation{isEnd: true}, nil
	}
	kind := cursor.Kind()
	if kind == rawjson.Boolean || (kind == rawjson.List || kind == rawjson.Object) && p.pagination.In != v1alpha1.InBody {
		return continuation{}, fault.Permanentf("pagination.path must find a string or a number, and finds %s", p.outline(cursor))
	}
	sum := sha256.Sum256([]byte(cursor.Text()))
	earlier := p.seen[sum]
	if p.seen[sum] = p.number; earlier > 0 && earlier < p.number-1 {
		return continuation{}, fault.Permanentf("the cursor %s repeats that of page %d: check pagination.param and pagination.path", p.outline(cursor), earlier)
	}
	p.set(p.pagination.Param, cursor)
	return continuation{isSame: earlier > 0}, nil
}

func (p *pager) followLink(found rawjson.Value, from *url.URL, header http.Header) (_ continuation, err error) {
	link, ok := found.Text(), found != nil
	if p.pagination.Path == "" {
		if link, ok, err = answer.NextLink(header.Values("Link")); err != nil {
			return continuation{}, fault.Permanentf("the Link header %w: %s", err, p.client.Excerpt([]byte(strings.Join(header.Values("Link"), ", "))))
		}
	} else if ok && found.Kind() != rawjson.String {
		return continuation{}, fault.Permanentf("pagination.path must find a link, and finds %s", p.outline(found))
	}
	if !ok {
		return continuation{isEnd: true}, nil
	}
	next, err := from.Parse(strings.TrimSpace(link))
	if err != nil {
		return continuation{}, fault.Permanentf("the next link is not a URL: %s", p.client.Excerpt([]byte(link)))
	}
	next.Fragment, next.User = "", nil
	p.seen[sha256.Sum256([]byte(p.request.URL))] = p.number
	earlier := p.seen[sha256.Sum256([]byte(next.String()))]
	if earlier > 0 && earlier < p.number {
		return continuation{}, fault.Permanentf("the next link repeats that of page %d: %s; check pagination.path", earlier, p.show(next))
	}
	p.request.URL = next.String()
	return continuation{isSame: earlier > 0}, nil
}

// outline shows what pagination.path found, which may be records.
func (p *pager) outline(found rawjson.Value) string {
	if found.Kind() >= rawjson.List {
		found = redact.Outline(found)
	}
	return p.client.Excerpt(found)
}

var pagingParameter = lazy.Regexp(`(?i)^[^=]*(page|offset|cursor|skip|start|after)[^=]*=`)

// show adds to a link only the parameters that look like its position, as the others may sign it.
func (p *pager) show(link *url.URL) string {
	position := slices.DeleteFunc(strings.Split(link.RawQuery, "&"), func(pair string) bool { return !pagingParameter().MatchString(pair) })
	if len(position) == 0 {
		return p.client.Redact(link)
	}
	return p.client.Redact(link) + " with " + p.client.Excerpt([]byte(strings.Join(position, ", ")))
}
