package editor

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"daybook.dev/daybook/internal/cli/ui/editor/yamltext"
)

// document is a draft's YAML while the form's edits are made in it. Whatever they take away goes only at the end, so a
// field that is cleared and filled again, or a block that is chosen again, still has its place and its comments.
type document struct {
	yamltext.Document
	// cleared are the fields to remove, each with the path of what must stay though that leaves it empty.
	cleared map[string]string
	// chosen, unless it is empty, is the one of blocks that stays.
	chosen string
	blocks []string
}

func parse(text string) (*document, error) {
	parsed, err := yamltext.Parse(text)
	if errors.Is(err, yamltext.ErrNotOneMapping) {
		err = errNotOneManifest
	}
	return &document{Document: parsed, cleared: map[string]string{}}, err
}

// find returns nil when the path leads nowhere.
func (d *document) find(path string) *yaml.Node { return d.Find(yamltext.ParsePath(path)) }

func (d *document) text(path string) string {
	if node := d.find(path); node != nil && node.Tag != "!!null" {
		return node.Value
	}
	return ""
}

func (d *document) items(path string) (items []*yaml.Node) {
	if node := d.find(path); node != nil && node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			items = append(items, cmp.Or(item.Alias, item))
		}
	}
	return items
}

func (d *document) lines(path string) (lines []string) {
	for _, item := range d.items(path) {
		lines = append(lines, item.Value)
	}
	return lines
}

func (d *document) set(path string, value *yaml.Node) (err error) {
	if d.Document, err = d.Set(yamltext.ParsePath(path), value); err == nil {
		delete(d.cleared, path)
	}
	return err
}

func (d *document) setJSON(path, text string) error {
	node, err := yamltext.FromJSON(text)
	if err != nil {
		return err
	}
	return d.set(path, spelledAs(d.find(path), node))
}

// clear fails at once if the field could not be removed.
func (d *document) clear(path, kept string) error {
	_, err := d.Remove(yamltext.ParsePath(path))
	if err == nil {
		d.cleared[path] = kept
	}
	return err
}

// remove also takes away what that leaves empty, below the path kept.
func (d *document) remove(text, kept string) (err error) {
	path := yamltext.ParsePath(text)
	if d.Find(path) == nil {
		return nil
	}
	for len(path.Parent()) > len(yamltext.ParsePath(kept)) && isSingle(d.Find(path.Parent())) {
		path = path.Parent()
	}
	d.Document, err = d.Remove(path)
	return err
}

func isSingle(node *yaml.Node) bool {
	return len(node.Content) == 1 || node.Kind == yaml.MappingNode && len(node.Content) == 2
}

// removeCleared removes the cleared fields whose paths have a prefix.
func (d *document) removeCleared(prefix string) (err error) {
	for _, path := range slices.Sorted(maps.Keys(d.cleared)) {
		if strings.HasPrefix(path, prefix) {
			err = cmp.Or(err, d.remove(path, d.cleared[path]))
			delete(d.cleared, path)
		}
	}
	return err
}

// choose makes a block the spec's only one among several. One that it lacks starts as some JSON.
func (d *document) choose(block string, among []string, start string) (err error) {
	for _, other := range among {
		if _, err := d.Remove(yamltext.Path{"spec", other}); err != nil && other != block {
			return err
		}
	}
	if d.find("spec."+block) == nil {
		err = d.setJSON("spec."+block, start)
	}
	if err == nil {
		d.chosen, d.blocks = block, among
	}
	return err
}

// finish takes away what the edits have left behind.
func (d *document) finish() error {
	err := d.removeCleared("")
	for _, other := range d.blocks {
		if other != d.chosen {
			err = cmp.Or(err, d.remove("spec."+other, "spec"))
		}
	}
	return err
}
