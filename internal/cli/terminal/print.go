package terminal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
)

// PrintData writes a value as -o json or -o yaml asks.
func PrintData(w io.Writer, format string, value any) error {
	if format == "yaml" {
		encoded, err := yaml.Marshal(value)
		if err == nil {
			_, err = w.Write(encoded)
		}
		return err
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// Row is a line of a listing.
type Row struct {
	Colour Colour
	Cells  []string
}

// PrintTable aligns columns as kubectl does. Package tabwriter would count a colour's code as width.
func PrintTable(out Screen, rows []Row) {
	widths := make([]int, len(rows[0].Cells))
	for _, row := range rows {
		for i, cell := range row.Cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var line []byte
	for _, row := range rows {
		line = line[:0]
		for i, cell := range row.Cells {
			line = append(line, oneLine(cell)...)
			for range widths[i] - utf8.RuneCountInString(cell) + 3 {
				line = append(line, ' ')
			}
		}
		fmt.Fprintln(out, out.Paint(row.Colour, string(bytes.TrimRight(line, " "))))
	}
}

// Indented returns each line sanitized, indented and ended.
func Indented(lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString("  " + SanitizeLine(line) + "\n")
	}
	return text.String()
}

// ShellWords joins words for pasting into a shell.
func ShellWords(words ...string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:+=,@"
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.Trim(word, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
