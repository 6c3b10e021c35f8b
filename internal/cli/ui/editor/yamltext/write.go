package yamltext

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"daybook.dev/daybook/internal/lazy"
)

// Text returns a node that stays text, whatever it looks like.
func Text(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// FromJSON returns a value with its keys in their order, and its numbers as they are spelled. The text must be JSON.
func FromJSON(text string) (*yaml.Node, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return nextJSON(decoder)
}

func nextJSON(decoder *json.Decoder) (*yaml.Node, error) {
	token, err := decoder.Token()
	switch token := token.(type) {
	case string:
		return Text(token), nil
	case json.Delim:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		for decoder.More() {
			inner, err := nextJSON(decoder)
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, inner)
		}
		_, err := decoder.Token()
		return node, err
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}, err
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}, nil
	}
}

// Format returns a mapping as people write it.
func Format(mapping *yaml.Node) string {
	_, lines := writer{}.block(mapping, 0)
	return strings.TrimPrefix(lines, "\n") + "\n"
}

// writer spells a new value.
type writer struct {
	oneLine bool
	// style is that of the text which it replaces.
	style yaml.Style
}

// write returns what stands on the line of a value's key, and the lines below, each after its line break.
func (w writer) write(node *yaml.Node, indent int) (head, below string) {
	wantsBlock := strings.Contains(node.Value, "\n") || w.style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
	switch {
	case w.oneLine:
	case len(node.Content) > 0:
		return writer{}.block(node, indent)
	case node.Tag == "!!str" && wantsBlock && fitsBlock(node.Value):
		text, hasBreak := strings.CutSuffix(node.Value, "\n")
		if head = "|"; !hasBreak {
			head = "|-"
		}
		for line := range strings.SplitSeq(text, "\n") {
			if below += "\n"; line != "" {
				below += strings.Repeat(" ", indent) + line
			}
		}
		return head, below
	case node.Kind == yaml.ScalarNode:
		return scalar(node, w.style, false), ""
	}
	return oneLine(node, w.style), ""
}

// block writes a collection with an entry on each line.
func (w writer) block(node *yaml.Node, indent int) (head, below string) {
	for i := 0; i < len(node.Content); i++ {
		lead := "-"
		if node.Kind == yaml.MappingNode {
			lead, i = scalar(node.Content[i], 0, false)+":", i+1
		}
		first, rest := w.write(node.Content[i], indent+step)
		if first == "" && lead == "-" {
			first, rest = strings.TrimLeft(rest, " \n"), ""
		}
		if first != "" {
			lead += " "
		}
		below += "\n" + strings.Repeat(" ", indent) + lead + first + rest
	}
	return "", below
}

func oneLine(node *yaml.Node, style yaml.Style) string {
	var entries []string
	for i := 0; i < len(node.Content); i++ {
		key := ""
		if node.Kind == yaml.MappingNode {
			key, i = oneLine(node.Content[i], 0)+": ", i+1
		}
		entries = append(entries, key+oneLine(node.Content[i], 0))
	}
	switch node.Kind {
	case yaml.MappingNode:
		return "{" + strings.Join(entries, ", ") + "}"
	case yaml.SequenceNode:
		return "[" + strings.Join(entries, ", ") + "]"
	default:
		return scalar(node, style, true)
	}
}

func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) })
}

var blockEdges = lazy.Regexp(`^\S(?s:.*\S)? *\n?$`)

func fitsBlock(text string) bool {
	return blockEdges().MatchString(text) && isPrintable(strings.NewReplacer("\n", "", "\t", "").Replace(text))
}

func scalar(node *yaml.Node, style yaml.Style, inBrackets bool) string {
	switch text := node.Value; {
	case node.Tag != "!!str":
		return text
	case style&yaml.SingleQuotedStyle != 0 && isPrintable(text):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	case style&yaml.DoubleQuotedStyle == 0 && isPlain(text) && (!inBrackets || !strings.ContainsAny(text, ",[]{}?:")):
		return text
	default:
		return strconv.Quote(text) // YAML has all of Go's escapes.
	}
}

// isPlain reports a text that needs no quotes, also for kubectl, which reads a bare no as false.
func isPlain(text string) bool {
	var theirs, ours struct{ V any }
	line := []byte("v: " + text)
	return isPrintable(text) && !strings.ContainsAny(text, "{*") && text != "<<" &&
		kubeyaml.Unmarshal(line, &theirs) == nil && theirs.V == text && yaml.Unmarshal(line, &ours) == nil && ours.V == text
}
