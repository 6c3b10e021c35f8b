package yamltext

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"daybook.dev/daybook/internal/lazy"
)

var (
	properties   = lazy.Regexp(`^(?:[&!][^\s,\[\]{}]*(?:\s+#.*)*\s*)*`)
	doubleQuoted = lazy.Regexp(`^"(?s:[^"\\]|\\.)*"`)
	singleQuoted = lazy.Regexp(`^'(?:[^']|'')*'`)
	blockHeader  = lazy.Regexp(`^[|>][-+\d]*`)
	// gap is what may stand between two tokens.
	gap = lazy.Regexp(`^(?:\s|#.*)*`)
)

func isFlow(node *yaml.Node) bool { return node.Style&yaml.FlowStyle != 0 }

func isBlockText(node *yaml.Node) bool { return node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

func isBlockCollection(node *yaml.Node) bool { return len(node.Content) > 0 && !isFlow(node) }

// isAbsent reports a null that is written as nothing.
func isAbsent(node *yaml.Node) bool { return node.Tag == "!!null" && node.Value == "" }

// start is where a node's anchor or tag begins, or else the node. The parser tells only that.
func (d Document) start(node *yaml.Node) int {
	at := d.lines[min(node.Line, len(d.lines))-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(d.text[at:])
		at += size
	}
	return at
}

func (d Document) past(pattern func() *regexp.Regexp, at int) int {
	return at + len(pattern().FindString(d.text[at:]))
}

// body is where a node begins after its anchor and tag.
func (d Document) body(node *yaml.Node) int { return d.past(properties, d.start(node)) }

// end is after a node's last character.
func (d Document) end(node *yaml.Node) int {
	switch {
	case isAbsent(node):
		return d.start(node)
	case node.Kind == yaml.AliasNode:
		return min(d.start(node)+len("*")+len(node.Value), len(d.text))
	case isBlockCollection(node):
		return d.end(node.Content[len(node.Content)-1])
	case node.Kind != yaml.ScalarNode:
		at := min(d.body(node)+1, len(d.text))
		if len(node.Content) > 0 {
			at, _ = d.pastComma(d.end(node.Content[len(node.Content)-1]))
		}
		return min(d.past(gap, at)+1, len(d.text))
	case node.Style&yaml.DoubleQuotedStyle != 0:
		return d.past(doubleQuoted, d.body(node))
	case node.Style&yaml.SingleQuotedStyle != 0:
		return d.past(singleQuoted, d.body(node))
	case isBlockText(node):
		return d.lineEnd(d.pastWords(d.lineEnd(d.body(node)), node.Value))
	default:
		return d.pastWords(d.body(node), node.Value)
	}
}

// pastWords goes over a value that has no escapes. The text differs from it only in white space.
func (d Document) pastWords(at int, value string) int {
	for _, word := range strings.Fields(value) {
		at += max(0, strings.Index(d.text[at:], word))
		at = min(at+len(word), len(d.text))
	}
	return at
}

// pastComma goes past the comma that follows an entry in brackets, if one does.
func (d Document) pastComma(at int) (_ int, found bool) {
	if next := d.past(gap, at); strings.HasPrefix(d.text[next:], ",") {
		return next + 1, true
	}
	return at, false
}

func (d Document) lineStart(at int) int { return strings.LastIndexByte(d.text[:at], '\n') + 1 }

func (d Document) lineEnd(at int) int {
	line, _, _ := strings.Cut(d.text[at:], "\n")
	return at + len(line)
}

func (d Document) column(at int) int { return at - d.lineStart(at) }

func (d Document) beginsLine(at int) bool { return strings.TrimSpace(d.text[d.lineStart(at):at]) == "" }

// above is at the line break before a line and the comments directly above it.
func (d Document) above(at int) int {
	at = d.lineStart(at) - 1
	for at > 0 && strings.HasPrefix(strings.TrimSpace(d.text[d.lineStart(at):at]), "#") {
		at = d.lineStart(at) - 1
	}
	return at
}

// entryStart is at the key of the value at an index of a collection's content, or at the dash of an item.
func (d Document) entryStart(parent *yaml.Node, i int) int {
	switch {
	case parent.Kind == yaml.MappingNode:
		return d.start(parent.Content[i-1])
	case isFlow(parent):
		return d.start(parent.Content[i])
	case i == 0:
		return d.body(parent)
	default:
		return d.past(gap, d.end(parent.Content[i-1]))
	}
}

// lead is after the colon or the dash that comes before a value.
func (d Document) lead(parent *yaml.Node, i int) int {
	if parent.Kind == yaml.MappingNode {
		return min(d.past(gap, d.end(parent.Content[i-1]))+1, len(d.text))
	}
	return min(d.entryStart(parent, i)+1, len(d.text))
}
