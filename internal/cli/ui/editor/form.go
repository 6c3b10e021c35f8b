package editor

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"daybook.dev/daybook/api/v1alpha1"
)

// Control is the kind of input that a Field has.
type Control string

const (
	controlText   Control = "text"
	controlZone   Control = "zone"
	controlChoice Control = "choice"
	controlCheck  Control = "check"
	// controlCode is one text of several lines, and controlLines a list with an item on each.
	controlCode  Control = "code"
	controlLines Control = "lines"
	controlJSON  Control = "json"
	// controlBlock chooses among blocks, and an edit puts a new one in place of the old.
	controlBlock Control = "block"
	// An edit of controlRows adds a controlRow, and an edit of that removes it.
	controlRows Control = "rows"
	controlRow  Control = "row"
)

// Section is a part of the form.
type Section struct {
	Title  string   `json:"title"`
	Fields []*Field `json:"fields"`
}

// Field is one input, or a group of them, and what the checker says of it.
type Field struct {
	// Path is as the checker writes it.
	Path         string        `json:"path"`
	Label        string        `json:"label"`
	Control      Control       `json:"control"`
	Hint         string        `json:"hint"`
	Value        string        `json:"value"`
	Options      []string      `json:"options"`
	Fields       []*Field      `json:"fields"`
	Placeholders []Placeholder `json:"placeholders"`
	Notes        []Note        `json:"notes"`

	accepts    names
	keepsEmpty bool
	newRow     string
	// optional is the path of the block that goes when the field is emptied.
	optional string
}

// Edit is a new value for a Field.
type Edit struct {
	Path  string `json:"path"`
	Value string `json:"value"`
}

func flatten(sections []Section) (all []*Field) {
	var add func([]*Field)
	add = func(fields []*Field) {
		for _, f := range fields {
			all = append(all, f)
			add(f.Fields)
		}
	}
	for _, section := range sections {
		add(section.Fields)
	}
	return all
}

func (f *Field) read(d document) {
	switch node := d.find(f.Path); f.Control {
	case controlBlock, controlRows, controlRow:
	case controlLines:
		f.Value = strings.Join(d.lines(f.Path), "\n")
	case controlJSON:
		f.Value = asJSON(node)
	default:
		f.Value = d.text(f.Path)
	}
}

// asJSON gives "" for what is no JSON. The checker then says why.
func asJSON(node *yaml.Node) string {
	if node == nil {
		return ""
	}
	var indented bytes.Buffer
	text, _ := yaml.Marshal(node)
	if compact, err := kubeyaml.YAMLToJSON(text); err != nil || json.Indent(&indented, compact, "", "  ") != nil {
		return ""
	}
	return indented.String()
}

func (f *Field) write(d document, value string) error {
	switch {
	case f.Control == controlBlock:
		return f.chooseBlock(d, value)
	case f.Control == controlRows:
		row, err := fromJSON(f.newRow)
		if err == nil {
			d.set(f.Path, &yaml.Node{Kind: yaml.SequenceNode, Content: append(d.items(f.Path), row)})
		}
		return err
	case f.Control == controlRow:
		list := f.Path[:strings.LastIndex(f.Path, "[")]
		if d.remove(f.Path); len(d.items(list)) == 0 {
			d.remove(list)
		}
	case value == "" && !f.keepsEmpty:
		d.remove(cmp.Or(f.optional, f.Path))
	case f.Control == controlJSON, f.Control == controlCheck:
		if err := json.Unmarshal([]byte(value), new(json.RawMessage)); err != nil {
			return fmt.Errorf("this is not JSON, so the YAML keeps what it had: %w", err)
		}
		return setJSON(d, f.Path, value)
	case f.Control == controlLines:
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for line := range strings.SplitSeq(value, "\n") {
			if strings.TrimSpace(line) != "" {
				list.Content = append(list.Content, scalar(line))
			}
		}
		d.set(f.Path, list)
	default:
		d.set(f.Path, scalar(value))
	}
	return nil
}

func (f *Field) chooseBlock(d document, name string) error {
	if !slices.Contains(f.Options, name) {
		return fmt.Errorf("choose one of %s", strings.Join(f.Options, ", "))
	}
	for _, other := range f.Options {
		d.remove("spec." + other)
	}
	if name == "database" && d.text("kind") == v1alpha1.KindDatasource {
		return setJSON(d, "spec."+name, `{"connectionRef": {}}`)
	}
	return setJSON(d, "spec."+name, newBlocks[name])
}

func setJSON(d document, path, text string) error {
	node, err := fromJSON(text)
	if err == nil {
		d.set(path, node)
	}
	return err
}
