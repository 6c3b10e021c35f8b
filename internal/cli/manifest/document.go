package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"daybook.dev/daybook/internal/data/bom"
)

var (
	separator = regexp.MustCompile(`^(---|\.\.\.)(\s|$)`)
	// bareValue finds a field whose value starts with a character that means something to YAML.
	bareValue  = regexp.MustCompile(`([\w-]+):\s+([{*@%\[])`)
	errorLine  = regexp.MustCompile(`line (\d+): `)
	quotedName = regexp.MustCompile(`anchor '.*'`)
)

// document is one of a file's YAML documents or JSON values.
type document struct {
	start Position
	text  string
	// isFound says that its file was not named, but found in a folder.
	isFound bool
	// namespace, if set, is a kustomization's, which overrules an object's own.
	namespace string
}

// isOtherUseOfFile is for an overlay that puts a file into the very namespace that another leaves it in.
func (d document) isOtherUseOfFile(other document) bool {
	return d.start.File == other.start.File && d.namespace != other.namespace
}

func split(file string, content []byte) []document {
	content = bom.Decode(content)
	if documents, ok := splitJSON(file, content); ok {
		return documents
	}
	var documents []document
	var text strings.Builder
	start, number := 1, 0
	for line := range strings.Lines(string(content)) {
		if number++; separator.MatchString(line) {
			documents = append(documents, document{start: Position{file, start}, text: text.String()})
			text.Reset()
			start, line = number, line[len("---"):]
		}
		text.WriteString(line)
	}
	return append(documents, document{start: Position{file, start}, text: text.String()})
}

func splitJSON(file string, content []byte) ([]document, bool) {
	var documents []document
	decoder := json.NewDecoder(bytes.NewReader(content))
	for line := 1; ; {
		from := decoder.InputOffset()
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return documents, errors.Is(err, io.EOF)
		}
		// YAML may not begin with a tab, and JSON holds tabs only as spacing.
		text := strings.ReplaceAll(string(content[from:decoder.InputOffset()]), "\t", " ")
		documents = append(documents, document{start: Position{file, line}, text: text})
		line += strings.Count(text, "\n")
	}
}

// toJSON reads YAML as kubectl does, where an unquoted no is false.
func (d document) toJSON() ([]byte, []error) {
	converted, err := yaml.YAMLToJSONStrict([]byte(d.text))
	if err == nil {
		return converted, nil
	}
	if faults := d.bareValues(); len(faults) > 0 {
		return nil, faults
	}
	at, message := d.start, strings.Join(strings.Fields(err.Error()), " ")
	if found := errorLine.FindStringSubmatchIndex(message); found != nil {
		line, _ := strconv.Atoi(message[found[2]:found[3]])
		at.Line, message = at.Line+line-1, message[found[1]:]
	}
	// What the parser quotes may be part of a password.
	message, _, _ = strings.Cut(quotedName.ReplaceAllString(strings.TrimPrefix(message, "yaml: "), "anchor"), "`")
	return nil, []error{fmt.Errorf("%s: this is not valid YAML: %s", at, message)}
}

// bareValues reports the self-contained lines that fail only because a value lacks quotes.
func (d document) bareValues() []error {
	var faults []error
	at := d.start
	for line := range strings.Lines(d.text) {
		found := bareValue.FindAllStringSubmatch(line, -1)
		if found != nil && isBalanced(line) && !d.isAlias(line) {
			if _, err := yaml.YAMLToJSON([]byte(line)); err != nil {
				last := found[len(found)-1]
				faults = append(faults, fmt.Errorf(`%s: %s: a value that starts with %s needs quotes: write %[2]s: "%[3]s…"`, at, last[1], last[2]))
			}
		}
		at.Line++
	}
	return faults
}

func isBalanced(line string) bool {
	return strings.Count(line, "{") == strings.Count(line, "}") && strings.Count(line, "[") == strings.Count(line, "]")
}

func (d document) isAlias(line string) bool {
	_, name, ok := strings.Cut(strings.TrimSpace(line), " *")
	return ok && name != "" && strings.Contains(d.text, "&"+name)
}
