package yamltext

import (
	"errors"
	"reflect"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// ErrNotAlone refuses a change that would alter more than its own place.
var ErrNotAlone = errors.New("this cannot be changed alone here, as when an anchor ties it to another field: change it in the YAML")

// Set puts a value at a path, and makes the mappings that lead there. Of a list or a mapping, only the parts that
// differ are written. An index one past a list's end adds an item.
func (d Document) Set(path Path, value *yaml.Node) (Document, error) {
	return d.checked(path, value, func(e *editor) { e.set(path, value) })
}

// Remove takes away a key and its value, or an item, with the comments on their lines.
func (d Document) Remove(path Path) (Document, error) {
	if d.Find(path) == nil {
		return d, nil
	}
	return d.checked(path, nil, func(e *editor) { e.remove(path) })
}

// checked takes a change only if the text then means what it did, but for the value. If the usual layout does not, as when a
// comment below would become part of a block of text, the value is written on one line.
func (d Document) checked(path Path, value *yaml.Node, change func(*editor)) (Document, error) {
	before, err := meaningOf(d.root)
	if err != nil || d.IsShared(path) {
		return d, ErrNotAlone
	}
	var want meaning
	if want.value, err = changed(before.value, path, value); err != nil {
		return d, err
	}
	for _, oneLine := range []bool{false, true} {
		e := editor{Document: d, oneLine: oneLine}
		change(&e)
		if after, err := meaningOf(e.root); !e.isBroken && err == nil && reflect.DeepEqual(after, want) {
			return e.Document, nil
		}
	}
	return d, ErrNotAlone
}

// meaning is a node's value, with its aliases and merges worked out.
type meaning struct{ value any }

func meaningOf(node *yaml.Node) (m meaning, _ error) {
	err := node.Decode(&m.value)
	return m, err
}

func isSame(a, b *yaml.Node) bool {
	first, firstErr := meaningOf(a)
	second, secondErr := meaningOf(b)
	return firstErr == nil && secondErr == nil && reflect.DeepEqual(first, second)
}

// changed does to a decoded value what Set does to the text, or with nil what Remove does.
func changed(old any, path Path, value *yaml.Node) (_ any, err error) {
	if len(path) == 0 {
		m, err := meaningOf(value)
		return m.value, err
	}
	isRemoved := len(path) == 1 && value == nil
	if list, isList := old.([]any); isList {
		switch i, err := strconv.Atoi(path[0]); {
		case err != nil || i < 0 || i > len(list):
			return nil, ErrNotAlone
		case isRemoved:
			return slices.Delete(list, i, i+1), nil
		default:
			list = append(list, nil)[:max(i+1, len(list))]
			list[i], err = changed(list[i], path[1:], value)
			return list, err
		}
	}
	fields, isMapping := old.(map[string]any)
	if !isMapping && old != nil {
		return nil, ErrNotAlone
	} else if !isMapping {
		fields = map[string]any{}
	}
	if isRemoved {
		delete(fields, path[0])
	} else {
		fields[path[0]], err = changed(fields[path[0]], path[1:], value)
	}
	return fields, err
}

// editor makes a change in steps, and parses the text again after each.
type editor struct {
	Document
	oneLine  bool
	isBroken bool
}

func (e *editor) set(path Path, value *yaml.Node) {
	old := e.Find(path)
	switch {
	case e.isBroken, old != nil && isSame(old, value):
	case e.IsShared(path):
		e.isBroken = true
	case old == nil:
		if parent := e.Find(path.Parent()); parent != nil && parent.Kind != yaml.ScalarNode {
			e.insert(path, value)
		} else {
			e.set(path.Parent(), &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{Text(path.last()), value}})
		}
	case old.Kind == yaml.MappingNode && value.Kind == yaml.MappingNode:
		e.setFields(path, old, value)
	case old.Kind == yaml.SequenceNode && value.Kind == yaml.SequenceNode:
		e.setItems(path, old.Content, value.Content)
	default:
		e.replace(path, value)
	}
}

func (e *editor) setFields(path Path, old, value *yaml.Node) {
	for i := 0; i < len(value.Content); i += 2 {
		e.set(path.then(value.Content[i].Value), value.Content[i+1])
	}
	for i := 0; i < len(old.Content); i += 2 {
		if key := old.Content[i].Value; key != "<<" && place(value, key) < 0 {
			e.remove(path.then(key))
		}
	}
}

// edit is what takes the place of the bytes from start to end.
type edit struct {
	start, end int
	text       string
}

// apply takes edits in the order of the text.
func (e *editor) apply(edits ...edit) {
	text, limit := e.text, len(e.text)
	for _, each := range slices.Backward(edits) {
		if each.start < 0 || each.start > each.end || each.end > limit {
			e.isBroken = true
			return
		}
		text, limit = text[:each.start]+each.text+text[each.end:], each.start
	}
	if next, err := Parse(text); err != nil {
		e.isBroken = true
	} else {
		e.Document = next
	}
}
