package editor

import (
	"bytes"
	"cmp"
	"encoding/json"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

// asJSON gives a value as kubectl reads it, where a bare yes is true, but with its keys in order and its numbers as they are spelled.
// It gives "" for what is no JSON. The checker then says why.
func asJSON(node *yaml.Node) string {
	var indented bytes.Buffer
	if node == nil || json.Indent(&indented, appendJSON(nil, node), "", "  ") != nil {
		return ""
	}
	return indented.String()
}

func appendJSON(out []byte, node *yaml.Node) []byte {
	switch node = cmp.Or(node.Alias, node); {
	case node.Kind != yaml.ScalarNode:
		brackets, separators := "[]", ",,"
		if node.Kind == yaml.MappingNode {
			brackets, separators = "{}", ",:"
		}
		out = append(out, brackets[0])
		for i, inner := range node.Content {
			if i > 0 {
				out = append(out, separators[i%2])
			}
			if node.Kind == yaml.MappingNode && i%2 == 0 {
				out = appendQuoted(out, inner.Value)
			} else {
				out = appendJSON(out, inner)
			}
		}
		return append(out, brackets[1])
	case node.Tag != "!!str" && json.Valid([]byte(node.Value)):
		return append(out, node.Value...)
	case node.Style == 0:
		var read struct{ V json.RawMessage }
		if kubeyaml.Unmarshal([]byte("v: "+node.Value), &read) == nil && read.V[0] != '"' {
			return append(out, read.V...)
		}
	}
	return appendQuoted(out, node.Value)
}

func appendQuoted(out []byte, text string) []byte {
	quoted := bytes.NewBuffer(out)
	encoder := json.NewEncoder(quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string cannot fail.
	return quoted.Bytes()
}

// spelledAs puts back into a value from JSON the parts of the old one that it still has. JSON has no dates and no True, so they
// would count as changed. old may be nil.
func spelledAs(old, value *yaml.Node) *yaml.Node {
	if old == nil {
		return value
	}
	if old = cmp.Or(old.Alias, old); bytes.Equal(appendJSON(nil, old), appendJSON(nil, value)) {
		return old
	}
	for i := range value.Content {
		for j := range old.Content {
			switch {
			case old.Kind != value.Kind:
			case old.Kind == yaml.SequenceNode && i == j:
				value.Content[i] = spelledAs(old.Content[j], value.Content[i])
			case old.Kind == yaml.MappingNode && i%2 == 0 && j%2 == 0 && value.Content[i].Value == old.Content[j].Value:
				value.Content[i], value.Content[i+1] = old.Content[j], spelledAs(old.Content[j+1], value.Content[i+1])
			}
		}
	}
	return value
}
