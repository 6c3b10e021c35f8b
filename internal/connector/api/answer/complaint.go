package answer

import (
	"bytes"
	"net/http"
	"strings"

	"daybook.dev/daybook/internal/connector/redact"
	"daybook.dev/daybook/internal/data/rawjson"
	"daybook.dev/daybook/internal/lazy"
)

// The usual names in a report of a fault, as FoldKey gives them.
var (
	errorKey   = lazy.Regexp(`^(odata)?(errors?|err|fault|exception|fehler|erreurs?|error[ei]|erro)(code|no|messages?|msg|description|text|details?|type)?$`)
	successKey = lazy.Regexp(`^(ok|success|succeeded|issuccess)$`)
	statusKey  = lazy.Regexp(`^(status|stat|result|code|(status|result|return|response|ret)code)$`)
	messageKey = lazy.Regexp(`^(messages?|msg|statusmessage|details?|reason|note|information|warning)$`)
	// asideKey is often found in an error object, but does not make one.
	asideKey = lazy.Regexp(`^(title|type|instance|timestamp|path|description|fields?|hint|retry(after|in)?|(request|trace|correlation)id|documentationurl)$`)
	// neutralKey holds text that an empty page may add.
	neutralKey = lazy.Regexp(`page|cursor|next|prev|link|href|url|self|first|last|token|offset|id$|time|date|kind|etag|count|total`)
)

// What a server's words say, in lower case.
var (
	fineWords     = lazy.Regexp(`^(0*|20[04]|ok|okay|none|null|false|no errors?|success\w*|done|complete\w*|finished|end|eof|empty)$`)
	noneWords     = lazy.Regexp(`\b(no|zero|0) (\w+ )?(records?|results?|data|rows?|items?|entries|content|match\w*)\b|^no \w+ found|^nothing (found|to)`)
	endWords      = lazy.Regexp(`\bno (more|further|such page)|out of (range|bounds)|\b(beyond|past|after) (the )?(last|end)|end of (the )?(data|results|list)|(exceeds?|than|beyond) (the )?(total|available|number of|last)`)
	absentWord    = lazy.Regexp(`not found|not exist|n't exist|invalid (page|offset)`)
	capWords      = lazy.Regexp(`result window|\bdeep|only the first|limited|\b(pagination|paging|page|offset) (limit|depth|cap)|upgrade|\bplan\b|\buse (a |the )?(cursor|scroll|keyset|search)|narrow|refine`)
	faultWords    = lazy.Regexp(`rate.?limit|quota|throttl|too many|(query|request|daily|api) limit|time.?out|timed out|try again|unavailable|maintenance|\bbusy|overload|internal|expired|denied|unauthori|forbidden|(invalid|bad) (api )?(key|token|cursor|session)`)
	failWords     = lazy.Regexp(`^(error|err|fail|failed|failure|ko|nok)$|^invalid|^error:|error$|\pL failed$|^failed to|went wrong|error (has )?occurred`)
	limitWords    = lazy.Regexp(`\bmax|limit|exceed|\btoo |at most|less than|cannot|allowed|<`)
	positionWords = lazy.Regexp(`pag(e|in)|seite|offset|range|param|positive|negative|at least|greater|>`)
	// bareWords add nothing to the status.
	bareWords = lazy.Regexp(`bad request|unprocessable (entity|content)|invalid( request)?|error|fail\w*|\bbad\b|\PL`)
)

// Complaint is the error for an answer that is not a page, but may be the server's way to say that there is no such page.
type Complaint struct {
	error
	// Status is 200 for a complaint in an answer that claims success.
	Status int
	// words are what the answer says, in lower case.
	words string
}

func (c *Complaint) Unwrap() error { return c.error }

// NewComplaint wraps the error for an answer with this status and body.
func NewComplaint(err error, status int, body []byte) *Complaint {
	return &Complaint{error: err, Status: status, words: wordsOf(body)}
}

// RulesOutEnd reports whether the words tell of a fault, or of a limit to paging.
func (c *Complaint) RulesOutEnd() bool {
	return c.MentionsFault() || capWords().MatchString(c.words)
}

// SaysEnd reports whether the words are about the end of the records.
func (c *Complaint) SaysEnd() bool { return endWords().MatchString(c.words) }

// SaysAbsent reports whether the words say that something is not there, which may mean the end of the records.
func (c *Complaint) SaysAbsent() bool {
	return c.SaysEnd() || noneWords().MatchString(c.words) || absentWord().MatchString(c.words)
}

// IsBare reports whether the words add nothing to the status.
func (c *Complaint) IsBare() bool { return bareWords().ReplaceAllString(c.words, "") == "" }

// MentionsFault reports whether the words tell of a quota, an outage, a refused login or the like.
func (c *Complaint) MentionsFault() bool { return faultWords().MatchString(c.words) }

// MentionsPosition reports whether the words find fault with the page's number or the offset.
func (c *Complaint) MentionsPosition() bool { return positionWords().MatchString(c.words) }

// MentionsLimit reports whether the words name a maximum.
func (c *Complaint) MentionsLimit() bool { return limitWords().MatchString(c.words) }

var jsonString = lazy.Regexp(`"(?:\\.|[^"\\])*"\s*:?`)

// wordsOf returns the strings of JSON without its keys, a web page's title, or the start of any other text.
func wordsOf(body []byte) string {
	body = bytes.TrimSpace(body[:min(len(body), 4096)])
	text := string(body)
	switch {
	case strings.HasPrefix(http.DetectContentType(body), "text/html"):
		text = strings.NewReplacer("<title>", "", "</title>", "").Replace(string(redact.Outline(body)))
	case rawjson.Value(body).Kind() >= rawjson.String:
		var words []string
		for _, found := range jsonString().FindAll(body, -1) {
			if found = bytes.TrimSpace(found); found[len(found)-1] != ':' {
				words = append(words, rawjson.Value(found).Text())
			}
		}
		text = strings.Join(words, " ")
	}
	return strings.ToLower(strings.ReplaceAll(text, "_", " "))
}

// isSet reports whether v has content, other than one of the ways to write "no error".
func isSet(v rawjson.Value) bool {
	switch v.Kind() {
	case rawjson.Object:
		if code := v.Field("code"); code.Kind() == rawjson.Number && !isSet(code) {
			return false
		}
		for _, member := range v.Members() {
			if isSet(member) {
				return true
			}
		}
		return false
	case rawjson.String, rawjson.Number:
		return !fineWords().MatchString(strings.Trim(strings.ToLower(v.Text()), " .!"))
	default:
		return v.Truthy()
	}
}

// saysNone reports whether a field only says that there are no records, or no more.
func (f field) saysNone() bool {
	words := wordsOf(f.value)
	return (noneWords().MatchString(words) || endWords().MatchString(words)) && !faultWords().MatchString(words) && !capWords().MatchString(words)
}

// isError reports whether a field tells of a fault even if records came with it.
func (f field) isError() bool {
	isCount := f.key == "errors" && f.value.Kind() == rawjson.Number
	return errorKey().MatchString(f.key) && isSet(f.value) && !isCount || successKey().MatchString(f.key) && f.value.Text() == "false"
}

// isFailure reports whether a field tells of a fault in an answer without records.
func (f field) isFailure() bool {
	isStatus := statusKey().MatchString(f.key) && f.value.Kind() != rawjson.Object
	if isError := f.isError(); isError || !isStatus && !messageKey().MatchString(f.key) {
		return isError
	}
	code, words := figureOf(f.path, f.value.Text()).Value, wordsOf(f.value)
	return isStatus && code >= 400 && code < 600 || failWords().MatchString(words) || faultWords().MatchString(words)
}

// tellsOfCap reports whether a field is a message about a limit to paging.
func (f field) tellsOfCap() bool {
	return messageKey().MatchString(f.key) && capWords().MatchString(wordsOf(f.value))
}

// isNewMessage reports whether a field says something that the page before did not, whatever its language.
func (f field) isNewMessage(before map[string]string) bool {
	was, known := before[f.path]
	switch kind := f.value.Kind(); {
	case kind == rawjson.Object || was == f.start() || !isSet(f.value) || f.saysNone():
		return false
	case statusKey().MatchString(f.key) || messageKey().MatchString(f.key):
		return true
	default:
		return !known && (kind == rawjson.String || kind == rawjson.List) && !neutralKey().MatchString(f.key)
	}
}

// find returns the path of the first field that passes a test, or nothing.
func (e envelope) find(test func(field) bool) string {
	for _, f := range e {
		if test(f) {
			return f.path
		}
	}
	return ""
}

// isErrorObject reports whether a record holds a complaint and nothing else. Unless it is the whole answer it must
// have an error's own key, since a log's records have messages too.
func isErrorObject(record rawjson.Value, isWhole bool) bool {
	var fails, speaks, isFine bool
	for name, member := range record.Members() {
		f := field{key: FoldKey(name.Text()), value: member}
		switch {
		case f.isError(), isWhole && f.isFailure():
			fails = true
		case !member.Truthy(), errorKey().MatchString(f.key), asideKey().MatchString(f.key):
		case member.Kind() == rawjson.Object:
			return false
		case messageKey().MatchString(f.key):
			speaks = speaks || isSet(member) && member.Kind() == rawjson.String
		case successKey().MatchString(f.key), statusKey().MatchString(f.key):
			isFine = isFine || !isSet(member) || member.Text() == "true"
		default:
			return false
		}
	}
	return fails || isWhole && speaks && !isFine
}
