// Package mysql finds plain syntax errors in a SELECT for MySQL. Its grammar is wider than the server's, under any sql_mode,
// so what it refuses the server refuses too. The parsers of TiDB and Vitess are narrower: one lacks JSON_TABLE, the other EXCEPT.
package mysql

import (
	"fmt"
	"slices"
	"strings"
)

// leftToServer begin what this grammar does not follow.
var leftToServer = wordsOf("INTO QUALIFY TABLESAMPLE {")

// Refusal returns the first syntax error, with its line, or nil. The query has no final semicolon, and may have $names.
func Refusal(query string) error {
	p := parser{tokens: tokensOf(query)}
	if p.query(); p.at < len(p.tokens) {
		p.fail()
	}
	switch t := p.wrong; {
	case t == nil, leftToServer[t.upper]:
		return nil
	case t.to == 0:
		return fmt.Errorf("line %d: syntax error at end of input", 1+strings.Count(strings.TrimRight(query, " \t\r\n"), "\n"))
	default:
		return fmt.Errorf("line %d: syntax error at or near %.40q", 1+strings.Count(query[:t.from], "\n"), query[t.from:t.to])
	}
}

type parser struct {
	tokens []token
	at     int
	// wrong is the first token that does not fit.
	wrong *token
}

// fail skips to the end, where every loop stops.
func (p *parser) fail() {
	if p.wrong == nil {
		p.wrong = new(p.peek(0))
	}
	p.at = len(p.tokens)
}

// peek returns the zero token past the end.
func (p *parser) peek(ahead int) token {
	if p.at+ahead >= len(p.tokens) {
		return token{}
	}
	return p.tokens[p.at+ahead]
}

// is reports whether some tokens come next.
func (p *parser) is(sequence ...string) bool {
	for i, want := range sequence {
		if p.peek(i).upper != want {
			return false
		}
	}
	return true
}

func (p *parser) skipIf(fits bool, tokens int) bool {
	if fits {
		p.at += tokens
	}
	return fits
}

func (p *parser) take(sequence ...string) bool { return p.skipIf(p.is(sequence...), len(sequence)) }

func (p *parser) takeOneOf(choices ...string) bool {
	return p.skipIf(slices.Contains(choices, p.peek(0).upper), 1)
}

func (p *parser) must(fits bool) {
	if !fits {
		p.fail()
	}
}

func (p *parser) need(sequence ...string) {
	for _, want := range sequence {
		p.must(p.take(want))
	}
}

func (p *parser) list(item func()) {
	for item(); p.take(","); {
		item()
	}
}

// isName allows for ANSI_QUOTES.
func (t token) isName() bool { return t.kind == name || t.kind == text && t.upper[0] == '"' }

func (p *parser) name() { p.must(p.skipIf(p.peek(0).isName(), 1)) }

// path is a name with its qualifiers.
func (p *parser) path() {
	for p.name(); p.take("."); {
		if !p.take("*") {
			p.name()
		}
	}
}

func (p *parser) alias() {
	hasAS, t := p.take("AS"), p.peek(0)
	p.must(p.skipIf((t.kind == name || t.kind == text) && !leftToServer[t.upper], 1) || !hasAS)
}
