package editor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"daybook.dev/daybook/internal/cli/ui/editor/yamltext"
	"daybook.dev/daybook/internal/lazy"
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
	ReadOnly     bool          `json:"readOnly"`
	// Noun is what one of its rows is called.
	Noun string `json:"noun"`

	accepts    names
	keepsEmpty bool
	newRow     string
	// isLiteral says that the value is a number or a boolean.
	isLiteral bool
	// kept is the block or the row around the field, which stays when it is empty.
	kept string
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

func (f *Field) isPressed() bool {
	return f.Control == controlBlock || f.Control == controlRows || f.Control == controlRow
}

func (f *Field) read(d *document) {
	node := d.find(f.Path)
	switch f.Control {
	case controlBlock, controlRows, controlRow:
	case controlLines:
		var lines []string
		for _, item := range d.lines(f.Path) {
			lines = append(lines, asLine(item))
		}
		f.Value = strings.Join(lines, "\n")
	case controlJSON, controlCheck:
		f.Value = asJSON(node)
	default:
		if f.Value = d.text(f.Path); f.Control == controlText && strings.Contains(f.Value, "\n") {
			f.Control = controlCode // An input would drop the line breaks.
		} else if f.Control == controlChoice && f.isLiteral && f.Value != "" {
			f.Value = asJSON(node)
		}
	}
	if f.ReadOnly = d.IsShared(yamltext.ParsePath(f.Path)); f.ReadOnly {
		f.Hint = "An anchor ties this to another field, so change it in the YAML"
	}
}

// asLine quotes an item that would not come back from a line of its own.
func asLine(item string) string {
	if strings.TrimSpace(item) == "" || strings.Contains(item, "\n") || fromLine(item) != item {
		return strconv.Quote(item)
	}
	return item
}

func fromLine(line string) string {
	if item, err := strconv.Unquote(line); err == nil && line[0] == '"' && asLine(item) != item {
		return item
	}
	return line
}

func (f *Field) write(d *document, value string) error {
	switch {
	case f.Control == controlBlock && !slices.Contains(f.Options, value):
		return fmt.Errorf("choose one of %s", strings.Join(f.Options, ", "))
	case f.Control == controlBlock:
		return d.choose(value, f.Options, cmp.Or(newBlocks[d.text("kind")][value], "{}"))
	case f.Control == controlRows && len(d.items(f.Path)) == 0:
		return d.setJSON(f.Path, "["+f.newRow+"]")
	case f.Control == controlRows:
		return d.setJSON(fmt.Sprintf("%s[%d]", f.Path, len(d.items(f.Path))), f.newRow)
	case f.Control == controlRow:
		// The rows after it are about to have other paths.
		return cmp.Or(d.removeCleared(f.Path[:strings.LastIndex(f.Path, "[")]), d.remove(f.Path, f.kept))
	case value == "" && !f.keepsEmpty, f.Control == controlLines && strings.TrimSpace(value) == "":
		return d.clear(f.Path, f.kept)
	case f.Control == controlJSON, f.Control == controlCheck:
		if err := json.Unmarshal([]byte(value), new(json.RawMessage)); err != nil {
			return fmt.Errorf("this is not JSON, so the YAML keeps what it had: %w", err)
		}
		return d.setJSON(f.Path, value)
	case f.Control == controlLines:
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for line := range strings.SplitSeq(value, "\n") {
			if strings.TrimSpace(line) != "" {
				list.Content = append(list.Content, f.nodeOf(fromLine(line), d.items(f.Path)))
			}
		}
		return d.set(f.Path, list)
	default:
		return d.set(f.Path, f.nodeOf(value, nil))
	}
}

var numberOrBoolean = lazy.Regexp(`^(0|-?[1-9]\d*|true|false)$`)

// nodeOf gives back an item that is there already, which may be of another type than the field's.
func (f *Field) nodeOf(text string, items []*yaml.Node) *yaml.Node {
	if i := slices.IndexFunc(items, func(item *yaml.Node) bool { return item.Value == text }); i >= 0 {
		return items[i]
	}
	if f.isLiteral && numberOrBoolean().MatchString(text) {
		return &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	}
	return yamltext.Text(text)
}
