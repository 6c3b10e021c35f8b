// Package jmespath evaluates JMESPath over raw JSON. A library parses the expressions, but its own evaluator works
// on float64 and Go maps, which would round ids and shuffle rows.
//
// The language is that of jmespath.org. The library's extensions (arithmetic, $, let, more functions) are refused.
package jmespath

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/jmespath-community/go-jmespath/pkg/parsing"

	"daybook.dev/daybook/internal/data/rawjson"
	"daybook.dev/daybook/internal/lazy"
)

// Expression is a compiled JMESPath. It is safe for concurrent use.
type Expression struct {
	// root has a rawjson.Value in each literal, and in each key of a multi-select.
	root parsing.ASTNode
}

// Result is what a search found.
type Result struct {
	// Value is nil if the expression finds nothing.
	Value rawjson.Value
	// Source is the first list that the expression went through, before any filter, or nil if there was none.
	Source rawjson.Value
}

// Compile parses an expression. An unknown function is an error only once a search calls it.
func Compile(expression string) (*Expression, error) {
	numbered, literals, err := extractLiterals(expression)
	if err != nil {
		return nil, err
	}
	root, err := parsing.NewParser().Parse(numbered)
	if err != nil {
		// Most of the library's messages call a token tStar, and some TOKStar.
		return nil, errors.New(strings.ReplaceAll(strings.TrimPrefix(err.Error(), "SyntaxError: "), " TOK", " t"))
	}
	if err := prepare(&root, literals); err != nil {
		return nil, err
	}
	return &Expression{root: root}, nil
}

// Search evaluates the expression. What it selects is a slice of document. No error quotes the document.
func (x *Expression) Search(document rawjson.Value) (Result, error) {
	var e evaluation
	found := e.run(&x.root, document)
	return Result{Value: found, Source: e.source}, e.err
}

// token matches a quoted name, a raw string, a JSON literal, the operators and numbers that hold = or -, and else
// any one character that JMESPath does not have.
var token = lazy.Regexp(`(?s)"(?:\\.|[^"\\])*"|'(?:\\+[^\\]|[^'\\])*'|` + "`(?:\\\\.|[^`\\\\])*`" +
	`|[<>!=]=|-\d|[^\w \t\r\n.*,:(){}\[\]?@|&<>!]`)

// extractLiterals replaces each literal by its index, since the parser would round its numbers. It also refuses the
// characters of the library's extensions.
func extractLiterals(expression string) (numbered string, literals []rawjson.Value, err error) {
	numbered = token().ReplaceAllStringFunc(expression, func(found string) string {
		switch characters := []rune(found); {
		case found == `"` || found == "'" || found == "`":
			err = cmp.Or(err, fmt.Errorf("Unclosed delimiter: %s", found)) //nolint:staticcheck // As the parser words it.
		case len(characters) == 1:
			err = cmp.Or(err, fmt.Errorf("Unknown char: %+q", characters[0])) //nolint:staticcheck // As the parser words it.
		case found[0] == '\'' || found[0] == '`':
			literal, invalid := parseLiteral(found)
			literals, err = append(literals, literal), cmp.Or(err, invalid)
			return "`" + strconv.Itoa(len(literals)-1) + "`"
		}
		return found
	})
	return numbered, literals, err
}

func parseLiteral(quoted string) (rawjson.Value, error) {
	quote := quoted[:1]
	text := strings.ReplaceAll(quoted[1:len(quoted)-1], `\`+quote, quote)
	if quote == "'" {
		return rawjson.Quote(text), nil
	}
	return rawjson.Value(strings.Trim(text, rawjson.Space)), json.Unmarshal([]byte(text), new(any))
}

// prepare puts the literals back, and quotes the keys once for all searches.
func prepare(n *parsing.ASTNode, literals []rawjson.Value) error {
	switch n.NodeType {
	case parsing.ASTArithmeticExpression:
		return errors.New("Unexpected token: tStar") //nolint:staticcheck // As the parser words it.
	case parsing.ASTLiteral:
		n.Value = literals[int(n.Value.(float64))]
	case parsing.ASTKeyValPair:
		n.Value = rawjson.Quote(n.Value.(string))
	}
	for i := range n.Children {
		if err := prepare(&n.Children[i], literals); err != nil {
			return err
		}
	}
	return nil
}
