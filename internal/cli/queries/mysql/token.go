package mysql

import (
	"regexp"
	"strings"
	"sync"
)

type kind int

const (
	symbol kind = iota
	// keyword is a reserved word.
	keyword
	name
	text
	// value is a number, a variable or a $name.
	value
)

type token struct {
	kind kind
	// upper is the token in capitals, and empty for a name that can be no keyword.
	upper    string
	from, to int
}

// words is a set.
type words map[string]bool

func wordsOf(list string) words {
	set := words{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// reserved has only the reserved words that give a SELECT its shape. The others pass for names.
var reserved = wordsOf(`AND AS ASC BETWEEN BY CASE COLLATE CROSS DESC DISTINCT DIV ELSE EXCEPT FOR FORCE FROM GROUP HAVING IGNORE IN INNER
	INTERSECT INTERVAL INTO IS JOIN LEFT LIKE LIMIT LOCK MOD NATURAL NOT ON OR ORDER OUTER OVER PARTITION REGEXP RIGHT RLIKE SELECT
	STRAIGHT_JOIN TABLE THEN UNION USE USING WHEN WHERE WINDOW WITH XOR`)

const (
	letter     = `[\w$\x{80}-\x{10FFFF}]`
	quotedText = `'(?:[^'\\]|\\(?s:.)|'')*'|"(?:[^"\\]|\\(?s:.)|"")*"`
	quotedName = "`(?:[^`]|``)*`"
)

// pattern has a group for each of a blank, a text, a value and a name. Anything else is a symbol.
var pattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:([\x00-\x20]+|#.*|--(?:\n|$|[\x00-\x20].*)|/\*(?s:.*?)\*/)` +
		`|([bBnNxX]?(?:` + quotedText + `))` +
		`|((?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+|\$` + letter + `+|@@?(?:` + letter + `|\.)*(?:` + quotedText + `|` + quotedName + `)?)` +
		`|(` + letter + `+|` + quotedName + `)` +
		`|<=>|->>|->|<=|>=|<>|!=|<<|>>|&&|\|\||:=|.)`)
})

var afterDot = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\.` + letter + `+`) })

func tokensOf(query string) (tokens []token) {
	for at := 0; at < len(query); {
		// Around a dot, as in order.1st, every word is a name.
		if last := len(tokens) - 1; last >= 0 && tokens[last].to == at && (tokens[last].isName() || tokens[last].kind == keyword) {
			if part := afterDot().FindString(query[at:]); part != "" {
				tokens[last].kind, tokens[last].upper = name, ""
				tokens = append(tokens, token{symbol, ".", at, at + 1}, token{name, "", at + 1, at + len(part)})
				at += len(part)
				continue
			}
		}
		found := pattern().FindStringSubmatch(query[at:])
		t := token{symbol, strings.ToUpper(found[0]), at, at + len(found[0])}
		switch at = t.to; {
		case found[1] != "":
			continue
		case found[2] != "":
			t.kind = text
		case found[3] != "", strings.Trim(t.upper, "0123456789") == "":
			t.kind = value
		case reserved[t.upper]:
			t.kind = keyword
		case found[4] != "":
			t.kind = name
		}
		tokens = append(tokens, t)
	}
	return tokens
}
