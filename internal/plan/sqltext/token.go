package sqltext

import (
	"errors"
	"fmt"
	"strings"
)

type tokenKind int

const (
	// blank is a space or a comment.
	blank tokenKind = iota
	literal
	name
	// position is the server's own kind of parameter: $1 or ?.
	position
	other
)

// token returns the kind and the size of what a text begins with.
func (p *parser) token(text string) (_ tokenKind, size int, err error) {
	switch first := text[0]; {
	case first <= ' ':
		return blank, 1, nil
	case p.opensLineComment(text):
		return blank, strings.IndexAny(text+"\n", p.lineEnds()), nil
	case strings.HasPrefix(text, "/*"):
		size, err = p.comment(text)
		return blank, size, err
	case first == '\'', first == '"' && p.isMySQL:
		size, err = quoted(text, p.isMySQL)
		return literal, size, err
	case first == '"', first == '`' && p.isMySQL:
		size, err = quoted(text, false)
		return other, size, err
	case !p.isMySQL && (strings.HasPrefix(text, "E'") || strings.HasPrefix(text, "e'")):
		size, err = quoted(text[1:], true)
		return literal, 1 + size, err
	case first == '$':
		return p.dollar(text)
	case first == '?' && p.isMySQL:
		return position, 1, nil
	case isWordByte(first):
		for size < len(text) && (isWordByte(text[size]) || text[size] == '$') {
			size++
		}
		return other, size, nil
	default:
		return other, 1, nil
	}
}

func isWordByte(b byte) bool {
	return b == '_' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// opensLineComment knows that in MySQL 1--1 is 2.
func (p *parser) opensLineComment(text string) bool {
	if p.isMySQL {
		return text[0] == '#' || strings.HasPrefix(text, "--") && (len(text) == 2 || text[2] <= ' ')
	}
	return strings.HasPrefix(text, "--")
}

func (p *parser) lineEnds() string {
	if p.isMySQL {
		return "\n"
	}
	return "\n\r"
}

// comment measures one in /* and */. Those of PostgreSQL nest.
func (p *parser) comment(text string) (int, error) {
	if p.isMySQL && strings.HasPrefix(text, "/*!") {
		return 0, errors.New("MySQL runs what is in /*! and */: write it without those marks")
	}
	for at, depth := 2, 1; at < len(text); at++ {
		switch {
		case strings.HasPrefix(text[at:], "*/"):
			if at, depth = at+1, depth-1; depth == 0 {
				return at + 1, nil
			}
		case strings.HasPrefix(text[at:], "/*") && !p.isMySQL:
			at, depth = at+1, depth+1
		}
	}
	return 0, errors.New("this comment is not closed: add */")
}

// quoted measures a text or a name, in which the quote is doubled or, with hasEscapes, follows a backslash.
func quoted(text string, hasEscapes bool) (int, error) {
	for at := 1; at < len(text); at++ {
		switch {
		case text[at] == '\\' && hasEscapes, text[at] == text[0] && at+1 < len(text) && text[at+1] == text[0]:
			at++
		case text[at] == text[0]:
			return at + 1, nil
		}
	}
	return 0, fmt.Errorf("this %c is not closed: add another", text[0])
}

// dollar tells $name from $1, and from PostgreSQL's $tag$text$tag$.
func (p *parser) dollar(text string) (tokenKind, int, error) {
	size := 1
	for size < len(text) && isWordByte(text[size]) {
		size++
	}
	switch {
	case size > 1 && '0' <= text[1] && text[1] <= '9':
		return position, size, nil
	case !p.isMySQL && strings.HasPrefix(text[size:], "$"):
		tag := text[:size+1]
		inside := strings.Index(text[len(tag):], tag)
		if inside < 0 {
			return literal, 0, fmt.Errorf("this %.40s is not closed: add another", tag)
		}
		return literal, inside + 2*len(tag), nil
	case size == 1:
		return other, 1, nil
	default:
		return name, size, nil
	}
}
