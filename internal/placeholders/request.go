package placeholders

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"daybook.dev/daybook/internal/lazy"
)

// The limits of an API's body, in bytes.
const (
	MaxBody         = 100 << 10
	MaxResolvedBody = 1 << 20
)

var (
	withoutLayout  = strings.NewReplacer("\n", " ", "\r", " ", "\t", " ")
	onePlaceholder = lazy.Regexp(`^\{[^{}]*\}$`)
)

// ParseInBody is Parse for a string in a JSON body. It may be long and have several lines, as GraphQL does.
func (s *Scope) ParseInBody(text string) (*Template, error) {
	if err := CheckText(withoutLayout.Replace(text)); err != nil {
		s.incomplete = true
		return nil, err
	}
	t, err := s.scan(&Template{text: text, limit: MaxResolvedBody}, false)
	if err == nil {
		return t, nil
	}
	if s.incomplete = true; !onePlaceholder().MatchString(text) {
		err = fmt.Errorf("double each brace that belongs to the text, as in GraphQL, or let kubectl daybook escape do it: %w", err)
	}
	return nil, err
}

// Knows reports whether a text starts with a name that a placeholder could have.
func (s *Scope) Knows(text string) bool { return s.taken[strings.ToLower(leadingName(text))] != "" }

// unfitForURL finds what a path's own text must have encoded. It also finds escapes, so that they can be kept.
var unfitForURL = lazy.Regexp(`%[[:xdigit:]]{2}|[^\w./~!$&'()*+,;=:@-]`)

var inURLPath = Destination{
	Value: percentEncode,
	Literal: func(text string) string {
		return unfitForURL().ReplaceAllStringFunc(text, func(found string) string {
			if len(found) == len("%20") && found[0] == '%' {
				return found
			}
			return percentEncode(found)
		})
	},
}

func percentEncode(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

var wholeURL = lazy.Regexp(`^(\w+:)?//`)

// CheckURLPath refuses a template that is more than the path of a URL, whatever its values.
func (t *Template) CheckURLPath() error {
	if wholeURL().MatchString(t.text) {
		return errors.New("write only what follows the Connection's baseURL, as in /v1/orders")
	}
	for _, p := range t.parts {
		if strings.Contains(p.literal, "?") {
			return errors.New("a path cannot hold ?: put the parameters in query, or write %3F for the character")
		}
		if strings.Contains(p.literal, "#") {
			return errors.New("a path cannot hold #: remove it, or write %23 for the character")
		}
	}
	return nil
}

// URLPath resolves the template as a percent-encoded path, to which no value can add a level.
func (t *Template) URLPath(v *Values, combination int) (string, error) {
	path, err := t.Resolve(v, combination, inURLPath)
	if err != nil {
		return "", err
	}
	decoded, err := url.PathUnescape(path)
	if err != nil {
		return "", err
	}
	return path, CheckURLLevels(decoded)
}

// CheckURLLevels refuses a decoded path with a level . or .., because some servers decode a path, or take \ for /,
// before they follow it.
func CheckURLLevels(decoded string) error { return checkLevels(strings.ReplaceAll(decoded, `\`, "/")) }
