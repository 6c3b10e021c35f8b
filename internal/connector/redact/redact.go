// Package redact hides credentials in what a server says, since it may repeat what it was sent.
package redact

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"html"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"daybook.dev/daybook/internal/lazy"
)

const (
	// A secret shorter than this is hidden only as a whole word, or a password "x" would garble every message.
	shortSecret = 6
	// pieceLength is the shortest part of a secret that is hidden, in a text that was cut on its way.
	pieceLength = 12
	hidden      = "[hidden]"

	// ExcerptSource is how much of a text Excerpt reads. It is far more than is shown, so that a secret is scrubbed
	// whole before the text is cut.
	ExcerptSource = 64 << 10
	excerptLength = 300
)

var queryString = lazy.Regexp(`\?[^\s"'<>=]+=[^\s"'<>]*`)

// Secrets grows as tokens are issued. It is safe for concurrent use.
// Patterns are compiled only once a message needs them.
type Secrets struct {
	mutex    sync.Mutex
	known    map[string]bool
	pieces   map[string]bool
	compiled *regexp.Regexp
}

// New returns Secrets that hold the values.
func New(values ...string) *Secrets {
	s := &Secrets{known: map[string]bool{}, pieces: map[string]bool{}}
	s.Add(values...)
	return s
}

// Add registers credentials. Long enough pieces of them are hidden too.
func (s *Secrets) Add(values ...string) {
	s.AddWhole(values...)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, value := range values {
		value = strings.TrimSpace(value)
		digits := hex.EncodeToString([]byte(value))
		for _, form := range append(inBase64(value), value, digits, strings.ToUpper(digits)) {
			for i := 0; i+pieceLength <= len(form); i++ {
				s.pieces[form[i:i+pieceLength]] = true
			}
		}
	}
}

// AddWhole registers values that are hidden only whole, since a piece of one may well be part of a host's name.
func (s *Secrets) AddWhole(values ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, value := range values {
		if value = strings.TrimSpace(value); value != "" && !s.known[value] {
			s.known[value], s.compiled = true, nil
		}
	}
}

// Scrub hides each credential in text, be it plain, in base64 or hex, or escaped for a URL, JSON or HTML.
func (s *Secrets) Scrub(text string) string {
	if pattern := s.pattern(); pattern != nil {
		return s.scrubPieces(pattern.ReplaceAllLiteralString(text, hidden))
	}
	return text
}

func (s *Secrets) scrubPieces(text string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var shown strings.Builder
	hiddenUntil := -1
	for i := range len(text) {
		switch {
		case i+pieceLength <= len(text) && s.pieces[text[i:i+pieceLength]]:
			if i > hiddenUntil {
				shown.WriteString(hidden)
			}
			hiddenUntil = i + pieceLength
		case i >= hiddenUntil:
			shown.WriteByte(text[i])
		}
	}
	if hiddenUntil < 0 {
		return text
	}
	// A piece may begin or end within a character.
	return strings.ToValidUTF8(shown.String(), "")
}

// Excerpt returns the start of what a server sent, on one line, with no credential and no query string.
func (s *Secrets) Excerpt(text string) string {
	text = s.Scrub(text[:min(len(text), ExcerptSource)])
	text = queryString().ReplaceAllLiteralString(text, "?…")
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	runes := []rune(strings.Join(words, " "))
	if len(runes) > excerptLength {
		return string(runes[:excerptLength]) + "…"
	}
	return string(runes)
}

// ScrubError returns an error that wraps what err does, and whose words hold no credential.
func (s *Secrets) ScrubError(err error) error {
	if err == nil {
		return nil
	}
	if words := s.Scrub(err.Error()); words != err.Error() {
		return reworded{err, words}
	}
	return err
}

type reworded struct {
	cause error
	words string
}

func (e reworded) Error() string { return e.words }
func (e reworded) Unwrap() error { return e.cause }

// Holds reports whether a value is a secret, or holds the whole of a long one.
func (s *Secrets) Holds(value string) bool {
	pattern := s.pattern()
	if pattern == nil {
		return false
	}
	found := pattern.FindString(value)
	return found != "" && (found == value || len(found) >= 2*shortSecret)
}

// pattern finds any secret. It prefers the longest, since one secret may be the start of another.
func (s *Secrets) pattern() *regexp.Regexp {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.compiled != nil || len(s.known) == 0 {
		return s.compiled
	}
	var forms []string
	for secret := range s.known {
		if len(secret) < shortSecret {
			forms = append(forms, asWord(secret))
			continue
		}
		forms = append(forms, spellings(secret))
		for _, encoded := range inBase64(secret) {
			forms = append(forms, spellings(encoded))
		}
	}
	s.compiled = regexp.MustCompile(strings.Join(forms, "|"))
	s.compiled.Longest()
	return s.compiled
}

var plainWord = lazy.Regexp(`^\w+$`)

func asWord(secret string) string {
	word := spellings(secret)
	if plainWord().MatchString(secret) {
		word = `\b` + word + `\b`
	}
	return word + `|\b` + spellings(base64.StdEncoding.EncodeToString([]byte(secret)))
}

// inBase64 returns the characters that secret alone decides, at each of the three places where it can start.
func inBase64(secret string) []string {
	if secret == "" {
		return nil
	}
	var forms []string
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		for shift := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, shift), secret...))
			forms = append(forms, encoded[(shift*8+5)/6:(shift+len(secret))*8/6])
		}
	}
	return forms
}

// spellings lets each character be escaped or not, since no two servers escape the same ones.
func spellings(text string) string {
	var pattern strings.Builder
	for _, r := range text {
		if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			pattern.WriteRune(r)
			continue
		}
		var percent, escaped string
		for _, b := range []byte(string(r)) {
			percent += fmt.Sprintf("%%(?:25)?%02x", b)
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped += fmt.Sprintf(`\\+u%04x`, unit)
		}
		other := regexp.QuoteMeta(html.EscapeString(string(r)))
		if named, ok := otherSpellings[r]; ok {
			other += "|" + named
		}
		fmt.Fprintf(&pattern, `(?:\\*%s|(?i:%s|%s|&#0*%d;|&#x0*%x;|%s))`, regexp.QuoteMeta(string(r)), percent, escaped, r, r, other)
	}
	return pattern.String()
}

var otherSpellings = map[rune]string{' ': `\+`, '"': "&quot;", '\'': "&apos;", '\n': `\\n`, '\t': `\\t`}
