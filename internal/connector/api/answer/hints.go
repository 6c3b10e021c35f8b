package answer

import (
	"net/http"
	"strconv"
	"strings"

	"daybook.dev/daybook/internal/data/rawjson"
	"daybook.dev/daybook/internal/lazy"
)

// The usual names for what an answer says of further pages, as FoldKey gives them.
var (
	moreKey = lazy.Regexp(`^(has|is)?(more(pages|data|results|records|items)?(available)?|truncated)$|^hasnext(page)?$`)
	lastKey = lazy.Regexp(`^(is)?(last|lastpage)$|^endof(stream|results)$`)
	nextKey = lazy.Regexp(`^(odata)?next(page|records)?(token|cursor|link|url|uri|href|marker|offset|key)?$|^(next)?continuation(token)?$|^lastevaluatedkey$`)
	// cursorKey also names cursors that a last page may have.
	cursorKey   = lazy.Regexp(`^(end|after|page|paging|pagination|scroll)?(cursor|after|marker|bookmark)$|^(page|paging|pagination|scroll)(token|id)$`)
	totalKey    = lazy.Regexp(`^total(count|results?|items?|records?|rows|elements|entries|hits|size)(count)?$|^(odatacount|numfound|nbhits|recordsfiltered)$`)
	pagesKey    = lazy.Regexp(`^(totalpages?|pagecount|lastpage|nbpages|numpages|numberofpages)$`)
	pageKey     = lazy.Regexp(`^(page|currentpage|pagenumber|pageno|pagenum)$`)
	positionKey = lazy.Regexp(`^(page|currentpage|perpage|pagesize|offset|skip|startat)$`)
	moneyKey    = lazy.Regexp(`currency|subtotal|tax|vat$|amount|price|balance|discount|shipping`)

	// plainDate as the value of "next" means the next day, which is another call and not another page.
	plainDate    = lazy.Regexp(`^\d{4}-\d\d-\d\d$`)
	contentRange = lazy.Regexp(`^(?:(\w+) )?\d+-\d+/(\d+)$`)
)

// Figure is a number that an answer states.
type Figure struct {
	// Name is its path or header, or empty if the answer has none.
	Name  string
	Value int64
}

func (f Figure) String() string { return f.Name + " is " + strconv.FormatInt(f.Value, 10) }

// KeepLower keeps the least of several, so that records which come or go meanwhile are not missed.
func (f *Figure) KeepLower(other Figure) {
	if other.Name != "" && (f.Name == "" || other.Value < f.Value) {
		*f = other
	}
}

func figureOf(name, text string) Figure {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 {
		return Figure{}
	}
	return Figure{name, n}
}

// Hints are what an answer says of the other pages, in its headers or around its records.
type Hints struct {
	// More describes a flag that says there are further pages. IsLast is set by a flag that says there are none.
	More   string
	IsLast bool
	// Next names a field that holds a link or a cursor, and Cursor a field that may hold one.
	Next, Cursor string
	// Total counts all records. A BareTotal may be a sum of money instead, and a Count may be that of the page.
	Total, BareTotal, Count Figure
	// Pages counts all pages, and Page is the number of this one.
	Pages, Page Figure
}

func (h *Hints) readHeader(header http.Header) {
	if _, found, _ := NextLink(header.Values("Link")); found {
		h.Next = "the Link header"
	}
	for name := range header {
		text := header.Get(name)
		key := strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(FoldKey(name), "x"), "wp"), "pagination")
		match := contentRange().FindStringSubmatch(text)
		switch name = "the header " + name; {
		case key == "contentrange" && match != nil && match[1] != "bytes":
			h.Total.KeepLower(figureOf(name, match[2]))
		case key == "total" || totalKey().MatchString(key):
			h.Total.KeepLower(figureOf(name, text))
		case pagesKey().MatchString(key):
			h.Pages.KeepLower(figureOf(name, text))
		case text == "true" && moreKey().MatchString(key):
			h.More = name + " is true"
		case h.Next == "" && nextKey().MatchString(key) && leadsOn(rawjson.Quote(text)):
			h.Next = name
		}
	}
}

// readFlags reads only the flags, which cannot be mistaken for a record's own field.
func (h *Hints) readFlags(fields envelope) {
	for _, f := range fields {
		text := f.value.Text()
		if !f.near || text != "true" && text != "false" {
			continue
		}
		if isMore := moreKey().MatchString(f.key); isMore || lastKey().MatchString(f.key) {
			if isMore == (text == "true") {
				h.More = f.path + " is " + text
			} else if !strings.HasSuffix(f.key, "truncated") {
				h.IsLast = true
			}
		}
	}
}

func (h *Hints) readEnvelope(fields envelope) {
	h.readFlags(fields)
	for _, f := range fields {
		if !f.near && nextKey().MatchString(f.key) && leadsOn(f.value) {
			h.Cursor = f.path
		}
		if !f.near || f.value.Kind() == rawjson.Boolean {
			continue
		}
		switch number := figureOf(f.path, f.value.Text()); {
		case totalKey().MatchString(f.key), f.key == "total" && fields.has(positionKey()):
			h.Total.KeepLower(number)
		case f.key == "total" && !fields.has(moneyKey()):
			h.BareTotal.KeepLower(number)
		case f.key == "count":
			h.Count.KeepLower(number)
		case pagesKey().MatchString(f.key), f.key == "pages" && fields.has(pageKey()):
			h.Pages.KeepLower(number)
		case pageKey().MatchString(f.key):
			h.Page.KeepLower(number)
		case nextKey().MatchString(f.key) && leadsOn(f.value), (f.key == "links" || f.key == "link") && listsNext(f.value):
			h.Next = f.path
		case cursorKey().MatchString(f.key) && leadsOn(f.value):
			h.Cursor = f.path
		}
	}
}

// leadsOn reports whether v is a link, a cursor or a page's number, and not one of the ways to write "none".
func leadsOn(v rawjson.Value) bool {
	switch v.Kind() {
	case rawjson.Object:
		for _, member := range v.Members() {
			if leadsOn(member) {
				return true
			}
		}
		return false
	case rawjson.String, rawjson.Number:
		text := v.Text()
		return text != "" && text != "0" && text != "-1" && text != "null" && !plainDate().MatchString(text)
	default:
		return false
	}
}

// listsNext finds {"rel": "next"} in a list of links.
func listsNext(links rawjson.Value) bool {
	for link := range links.Items() {
		if link.Field("rel").Text() == "next" || link.Field("relation").Text() == "next" {
			return true
		}
	}
	return false
}
