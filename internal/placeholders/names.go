package placeholders

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"daybook.dev/daybook/internal/lazy"
)

// The limits of paths, in bytes.
const (
	MaxName = 255
	MaxPath = 1024
)

var unfitForName = lazy.Regexp(`[^\pL\pM\p{Nd}._-]+`)

func flowInName(flow string) string {
	return cmp.Or(strings.Trim(unfitForName().ReplaceAllString(flow, "_"), "._"), "flow")
}

// Tidy removes doubled and trailing slashes. An absolute path stays absolute.
func Tidy(path string) string {
	for strings.Contains(path, "//") {
		path = strings.ReplaceAll(path, "//", "/")
	}
	if path == "/" {
		return path
	}
	return strings.TrimSuffix(path, "/")
}

// CheckPath refuses a tidy path that could leave its place, or is too long for a file system.
func CheckPath(path string) error { return cmp.Or(checkLevels(path), checkLength(path)) }

func checkLevels(path string) error {
	for level := range strings.SplitSeq(path, "/") {
		if level == "." || level == ".." {
			return fmt.Errorf("%q has the level %q, which is not allowed: name each level, or leave it out", brief(path), level)
		}
	}
	return nil
}

func checkLength(path string) error {
	if len(path) <= MaxName {
		return nil
	}
	for level := range strings.SplitSeq(path, "/") {
		if len(level) > MaxName {
			return fmt.Errorf("%q is %d bytes long, and a name holds at most %d: shorten it", brief(level), len(level), MaxName)
		}
	}
	if len(path) > MaxPath {
		return fmt.Errorf("the path is %d bytes long, and the most is %d: shorten it", len(path), MaxPath)
	}
	return nil
}

func (t *Template) checkPath(path string) error {
	if err := checkLevels(path); err != nil {
		return err
	}
	if err := checkLength(path); err != nil {
		return t.tooLong(err)
	}
	return nil
}

// CheckBelow refuses a name or a pattern that is too long together with its folder. Both have been resolved.
func CheckBelow(folderTemplate, nameTemplate *Template, folder, name string) error {
	if folder == "" || len(folder)+len("/")+len(name) <= MaxPath {
		return nil
	}
	err := fmt.Errorf("with its folder the path is %d bytes long, and the most is %d: shorten one", len(folder)+len("/")+len(name), MaxPath)
	return folderTemplate.tooLong(nameTemplate.tooLong(err))
}

// Name resolves the template as a file's name.
func (t *Template) Name(v *Values, combination int) (string, error) {
	name, err := t.Resolve(v, combination, inPath)
	switch {
	case err != nil:
		return "", err
	case strings.ContainsAny(name, `/\`):
		return "", fmt.Errorf(`the name %q cannot hold / or \: put folders in the folder field`, brief(name))
	case name == "":
		return "", errors.New("the name is empty")
	}
	return name, t.checkPath(name)
}

// Folder resolves the template as a tidy path.
func (t *Template) Folder(v *Values, combination int) (string, error) {
	folder, err := t.Resolve(v, combination, inPath)
	if err != nil {
		return "", err
	}
	if strings.HasPrefix(folder, "/") && t.startsEmpty(v, combination) {
		folder = strings.TrimLeft(folder, "/") // An empty parameter must not make the path absolute.
	}
	folder = Tidy(folder)
	return folder, t.checkPath(folder)
}

func (t *Template) startsEmpty(v *Values, combination int) bool {
	first := t.parts[0].value
	return first != nil && first.text != nil && first.text(v, combination, true) == ""
}

// FixedFolder returns a folder's levels before its first placeholder.
func (t *Template) FixedFolder() string {
	if len(t.parts) == 0 {
		return ""
	}
	fixed := t.parts[0].literal
	if t.HasPlaceholder() {
		fixed = fixed[:strings.LastIndex(fixed, "/")+1]
	}
	return Tidy(fixed)
}

// inGlob leaves the template's * ? and [] their meaning, and no other character any.
var inGlob = Destination{Literal: backslashBefore(`\{}`), Value: backslashBefore(`\{}*?[]`), InName: true}

func backslashBefore(special string) func(string) string {
	var pairs []string
	for _, c := range special {
		pairs = append(pairs, string(c), `\`+string(c))
	}
	return strings.NewReplacer(pairs...).Replace
}

// CheckGlob refuses a template that is not a glob, whatever its values.
func (t *Template) CheckGlob() error {
	if strings.HasPrefix(t.text, "/") {
		return errors.New("a pattern starts below the folder, so not with /: put the folders in the folder field")
	}
	for _, p := range t.parts {
		for level := range strings.SplitSeq(p.literal, "/") {
			if !doublestar.ValidatePattern(inGlob.Literal(level)) {
				return fmt.Errorf("%q has an empty or unclosed [: close it before any / or placeholder, or write [[] for a bracket", brief(level))
			}
		}
	}
	return nil
}

// Pattern resolves the template as a glob for doublestar, and as messages show it.
func (t *Template) Pattern(v *Values, combination int) (glob, shown string, err error) {
	if shown, err = t.Resolve(v, combination, inPath); err != nil {
		return "", "", err
	}
	glob = shown
	if strings.ContainsAny(shown, `\{}*?[]`) {
		if glob, err = t.Resolve(v, combination, inGlob); err != nil {
			return "", "", err
		}
	}
	glob, shown = strings.TrimPrefix(Tidy(glob), "/"), strings.TrimPrefix(Tidy(shown), "/")
	if shown == "" {
		return "", "", errors.New("the pattern is empty: write * for every file")
	}
	return glob, shown, t.checkPath(shown)
}
