// Package yamltext changes one value in the text of a YAML document, and leaves every other byte as it is. An encoder
// would respell the whole text, and move its comments.
package yamltext

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ErrNotOneMapping is for a text with no document, with several, or with another kind of value.
var ErrNotOneMapping = errors.New("the text is not one YAML mapping")

// Path has the keys and the indexes that lead to a value.
type Path []string

// ParsePath takes spec.where[0].value.
func ParsePath(text string) Path {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
}

// Parent returns the path without its last step.
func (p Path) Parent() Path { return p[:len(p)-1] }

func (p Path) last() string { return p[len(p)-1] }

func (p Path) then(step string) Path { return append(slices.Clip(p), step) }

// Document is a text and its tree. A change returns another.
type Document struct {
	text string
	root *yaml.Node
	// lines has the offset at which each begins.
	lines []int
}

// Parse takes a text whose lines end in LF.
func Parse(text string) (Document, error) {
	var top yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&top); err != nil && !errors.Is(err, io.EOF) {
		return Document{}, err
	}
	if len(top.Content) == 0 || top.Content[0].Kind != yaml.MappingNode || !errors.Is(decoder.Decode(&yaml.Node{}), io.EOF) {
		return Document{}, ErrNotOneMapping
	}
	d := Document{text: text, root: top.Content[0], lines: []int{0}}
	for at, c := range text {
		if strings.ContainsRune("\n\u0085\u2028\u2029", c) { // The parser counts these too.
			d.lines = append(d.lines, at+len(string(c)))
		}
	}
	_, err := meaningOf(d.root) // That refuses a repeated key, and an anchor that holds itself.
	return d, err
}

func (d Document) String() string { return d.text }

// Find follows aliases and merges. It returns nil if the path leads nowhere.
func (d Document) Find(path Path) *yaml.Node {
	node := d.root
	for _, step := range path {
		if node = child(node, step); node == nil {
			return nil
		}
	}
	return node
}

func child(node *yaml.Node, step string) *yaml.Node {
	if i := place(node, step); i >= 0 {
		return resolved(node.Content[i])
	}
	if i := place(node, "<<"); i >= 0 {
		merged := []*yaml.Node{resolved(node.Content[i])}
		if merged[0].Kind == yaml.SequenceNode {
			merged = merged[0].Content
		}
		for _, from := range merged {
			if found := child(resolved(from), step); found != nil {
				return found
			}
		}
	}
	return nil
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

// place returns the index in a node's own content of the value that a step names, or -1.
func place(node *yaml.Node, step string) int {
	if i, err := strconv.Atoi(step); err == nil && node.Kind == yaml.SequenceNode && i >= 0 && i < len(node.Content) {
		return i
	}
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == step {
			return i + 1
		}
	}
	return -1
}

// IsShared reports a place that an anchor, an alias or a merge ties to another, so that it cannot change alone.
func (d Document) IsShared(path Path) bool {
	node := d.root
	for _, step := range path {
		i := place(node, step)
		if i < 0 {
			return child(node, step) != nil
		}
		if node = node.Content[i]; node.Alias != nil || node.Anchor != "" && isUsed(d.root, node) {
			return true
		}
	}
	return false
}

func isUsed(within, anchored *yaml.Node) bool {
	return within.Alias == anchored || slices.ContainsFunc(within.Content, func(inner *yaml.Node) bool { return isUsed(inner, anchored) })
}
