package redact

import (
	"bytes"
	"encoding/json"
	"fmt"

	"daybook.dev/daybook/internal/data/bom"
	"daybook.dev/daybook/internal/lazy"
)

const (
	outlineSource = 1 << 20
	outlineKeys   = 12
	outlineDepth  = 6
	omitted       = "…"
)

var (
	// faultKey holds a server's complaint, and wordsKey the words of one.
	faultKey = lazy.Regexp(`(?i)^(odata\.)?(errors?|fault|exception|problem)([_-]?(code|message|msg|description|text|details?))?$`)
	wordsKey = lazy.Regexp(`(?i)^(message|msg|reason|detail)$`)
	causeKey = lazy.Regexp(`(?i)^(code|status|type|title|description|field)$`)
	// plainKey looks like a field's name, and not like a record's id.
	plainKey = lazy.Regexp(`^[\pL_$@#][\pL_.:-]*\d?$`)

	pageTitle = lazy.Regexp(`(?is)<title[^<>]*>[^<]*</title>`)
	openTag   = lazy.Regexp(`<[\pL][\w:.-]*`)
	separated = lazy.Regexp(`[\t|\n]|[,;]\S`)
)

// Outline describes an answer that may hold records, without their values. JSON keeps its structure and the words of
// a complaint, and markup its title or first tag. Other text is kept only if it is one line of prose. Credentials are
// still to be scrubbed from the result.
func Outline(body []byte) []byte { return outline(body, false) }

// OutlineFailure is Outline for an answer whose status says that it is a complaint. It keeps all but the values in
// JSON's inner lists and objects, where some servers put the records that they did find.
func OutlineFailure(body []byte) []byte { return outline(body, true) }

func outline(body []byte, isFailure bool) []byte {
	text := bytes.TrimSpace(bom.Trim(body))
	text = text[:min(len(text), outlineSource)]
	if len(text) > 0 && (text[0] == '{' || text[0] == '[') {
		o := outliner{text: text, tokens: json.NewDecoder(bytes.NewReader(text))}
		o.tokens.UseNumber()
		if o.value(place{isTop: true, isFailure: isFailure}, 0); o.keys > 0 || json.Valid(text) {
			return o.out.Bytes()
		}
	}
	switch {
	case isFailure || len(text) == 0:
		return text
	case text[0] == '<' && pageTitle().Match(text) && bytes.Contains(bytes.ToLower(text[:min(len(text), 512)]), []byte("html")):
		return pageTitle().Find(text)
	case text[0] == '<' && openTag().Match(text):
		return fmt.Appendf(nil, "%s>%s", openTag().Find(text), omitted)
	case separated().Match(text) || bytes.ContainsAny(text, `{}[]`):
		return fmt.Appendf(nil, "%d bytes of text", len(body))
	default:
		return text
	}
}

// place is where in a document a value stands.
type place struct {
	isTop, isFailure, inFault bool
	// isKept says that a string or a number here is shown.
	isKept bool
}

func (p place) member(key string) place {
	switch {
	case p.isFailure && p.inFault:
		return place{isFailure: true, inFault: true, isKept: true}
	case p.inFault:
		isWords := faultKey().MatchString(key) || wordsKey().MatchString(key) || causeKey().MatchString(key)
		return place{inFault: isWords, isKept: isWords}
	case p.isTop:
		// Some APIs put their records under "message".
		isFault, isWords := faultKey().MatchString(key), wordsKey().MatchString(key)
		return place{isFailure: p.isFailure, inFault: isFault || isWords && p.isFailure, isKept: isFault || isWords || p.isFailure}
	default:
		return place{}
	}
}

func (p place) item() place {
	return place{isTop: p.isTop && p.isFailure, isFailure: p.isFailure, inFault: p.inFault, isKept: p.inFault || p.isTop && p.isFailure}
}

type outliner struct {
	text     []byte
	tokens   *json.Decoder
	out      bytes.Buffer
	keys     int
	isBroken bool
}

// next returns a token and its text as it was sent, in which a credential can still be found.
func (o *outliner) next() (json.Token, []byte) {
	from := o.tokens.InputOffset()
	token, err := o.tokens.Token()
	if o.isBroken = o.isBroken || err != nil; o.isBroken {
		return nil, nil
	}
	return token, bytes.TrimLeft(o.text[from:o.tokens.InputOffset()], " \t\r\n,:")
}

func (o *outliner) value(at place, depth int) {
	token, sent := o.next()
	opening, isNested := token.(json.Delim)
	switch {
	case isNested:
		o.out.Write(sent)
		o.inside(at, depth, opening == '{')
	case !o.isBroken && (at.isKept || token == nil):
		o.out.Write(sent)
	default:
		o.out.WriteString(omitted)
	}
}

// inside shows an object's first members, or a list's first item.
func (o *outliner) inside(at place, depth int, isObject bool) {
	room := 1
	if isObject || at.inFault {
		room = outlineKeys
	}
	for count := 0; !o.isBroken && o.tokens.More(); count++ {
		if count > 0 {
			o.out.WriteByte(',')
		}
		switch {
		case count == room || depth == outlineDepth:
			o.out.WriteString(omitted)
			o.skipRest()
		case isObject:
			o.member(at, depth)
		default:
			o.value(at.item(), depth+1)
		}
	}
	_, closing := o.next()
	o.out.Write(closing)
}

func (o *outliner) member(at place, depth int) {
	token, sent := o.next()
	key, isKey := token.(string)
	if isKey {
		o.keys++
	}
	if !plainKey().MatchString(key) {
		sent = []byte(omitted)
	}
	fmt.Fprintf(&o.out, "%s:", sent)
	o.value(at.member(key), depth+1)
}

// skipRest stops before the end of the list or object that is open.
func (o *outliner) skipRest() {
	for open := 0; !o.isBroken && (open > 0 || o.tokens.More()); {
		switch token, _ := o.next(); token {
		case json.Delim('{'), json.Delim('['):
			open++
		case json.Delim('}'), json.Delim(']'):
			open--
		}
	}
}
