// Package sqltext finds the $names in a query for PostgreSQL or MySQL. It knows their quotes and comments, and leaves
// the grammar to the server. Values are always bound, so a text that it misreads can fail, but cannot become SQL.
package sqltext

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/lazy"
)

// Statement is one SELECT, cut at each $name.
type Statement struct {
	// Pieces are the text before each of Uses, and after the last. A final semicolon is left out.
	Pieces []string
	// Uses are indexes into Names.
	Uses []int
	// Names are distinct whatever their letter case, and have no $.
	Names []string
	// Literals are the quoted texts, with their quotes.
	Literals []string
}

// Kind is the type that a value is bound as.
type Kind int

// The kinds. Text takes its type from its place, as a quoted text does.
const (
	Text Kind = iota
	Date
	Instant
)

// Value is what a name stands for. A date is written as 2026-10-15, and an instant in RFC 3339.
type Value struct {
	Kind Kind
	Text string
}

// Query is a Statement with a value for each of its Names.
type Query struct {
	*Statement
	Values []Value
}

// Join returns the text with what mark gives in place of each use of a name.
func (s *Statement) Join(mark func(name int) string) string {
	var text strings.Builder
	for i, name := range s.Uses {
		text.WriteString(s.Pieces[i] + mark(name))
	}
	return text.String() + s.Pieces[len(s.Uses)]
}

// HasName reports whether the statement uses a name.
func (s *Statement) HasName(name string) bool { return s.indexOf(name) >= 0 }

func (s *Statement) indexOf(name string) int {
	return slices.IndexFunc(s.Names, func(known string) bool { return strings.EqualFold(known, name) })
}

var (
	readingWords = []string{"select", "with", "values", "table"}
	inBraces     = lazy.Regexp(`^\{(\w+)[-+:}]`)
)

// Parse cuts a query up. The error gives the line and the fix.
func Parse(text string, driver v1alpha1.DatabaseDriver) (*Statement, error) {
	if strings.ContainsRune(text, 0) {
		return nil, errors.New("it holds a NUL character: remove it")
	}
	p := parser{text: text, isMySQL: driver == v1alpha1.MySQL, end: len(text)}
	for at := 0; at < len(text); {
		kind, size, err := p.token(text[at:])
		if err == nil && kind != blank {
			err = p.take(kind, at, text[at:at+size])
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", 1+strings.Count(text[:at], "\n"), err)
		}
		at += size
	}
	if !p.hasBegun {
		return nil, errors.New("it holds no statement: write a SELECT")
	}
	p.Pieces = append(p.Pieces, text[p.pieceStart:p.end])
	return &p.Statement, nil
}

type parser struct {
	Statement
	text              string
	isMySQL, hasBegun bool
	// end is where the first semicolon is, or else the end of the text.
	pieceStart, end int
}

// take adds a token that begins at a place in the text.
func (p *parser) take(kind tokenKind, at int, token string) error {
	switch {
	case token == ";" && p.hasBegun:
		p.end = min(p.end, at)
	case p.end < at:
		return errors.New("a second statement begins here: keep one SELECT, with WITH for its steps")
	case !p.hasBegun && token != "(":
		if p.hasBegun = true; !slices.Contains(readingWords, strings.ToLower(token)) {
			return fmt.Errorf("it begins with %.40q: write a SELECT, since a Datasource only reads", token)
		}
	case kind == literal:
		p.Literals = append(p.Literals, token)
	case kind == name:
		if !p.HasName(token[1:]) {
			p.Names = append(p.Names, token[1:])
		}
		p.Pieces, p.Uses = append(p.Pieces, p.text[p.pieceStart:at]), append(p.Uses, p.indexOf(token[1:]))
		p.pieceStart = at + len(token)
	case kind == position:
		return fmt.Errorf("%.40s has no value: write $name, for a variable or a parameter", token)
	case token == "{":
		if found := inBraces().FindStringSubmatch(p.text[at:]); found != nil {
			return fmt.Errorf("a query is no template: write $%.64s, and put an offset or a format in a line of parameters", found[1])
		}
	}
	return nil
}
