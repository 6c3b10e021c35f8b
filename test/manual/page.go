// Package manual reads the docs, for the tests that hold them to the product.
package manual

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"daybook.dev/daybook/test/support/tools"
)

var (
	fenced   = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```")
	codeSpan = regexp.MustCompile("`([^`]*)`")
)

// Page is a Markdown file's path from the top of the checkout. Its methods panic if it cannot be read.
type Page string

// Pages returns those at the top, and at any depth in docs/.
func Pages() (pages []Page) {
	checkout := os.DirFS(tools.Root())
	err := fs.WalkDir(checkout, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && !strings.HasPrefix(name+"/", "docs/") {
			return fs.SkipDir
		}
		if strings.HasSuffix(name, ".md") {
			pages = append(pages, Page(name))
		}
		return err
	})
	if err != nil {
		panic(err)
	}
	return pages
}

// Path returns where the page is on this machine.
func (p Page) Path() string { return filepath.Join(tools.Root(), string(p)) }

func (p Page) text() string {
	content, err := os.ReadFile(p.Path())
	if err != nil {
		panic(err)
	}
	return string(content)
}

// Words counts as wc does, so code and the bars of tables count too.
func (p Page) Words() int { return len(strings.Fields(p.text())) }

// prose is the text outside the fenced blocks.
func (p Page) prose() string { return fenced.ReplaceAllString(p.text(), "") }

// Block is a fenced block of code.
type Block struct{ Language, Text string }

// Blocks returns the page's, in order.
func (p Page) Blocks() (blocks []Block) {
	for _, match := range fenced.FindAllStringSubmatch(p.text(), -1) {
		blocks = append(blocks, Block{match[1], match[2]})
	}
	return blocks
}

// Manifests returns the text of each block of YAML.
func (p Page) Manifests() (texts []string) {
	for _, block := range p.Blocks() {
		if block.Language == "yaml" || block.Language == "yml" {
			texts = append(texts, block.Text)
		}
	}
	return texts
}

// Row is a row of a table: the spans of `code` in each cell, by the column's heading.
type Row map[string][]string

// Rows returns those of all the page's tables.
func (p Page) Rows() (rows []Row) {
	var headings []string
	for line := range strings.Lines(p.prose()) {
		switch {
		case !strings.HasPrefix(line, "|"):
			headings = nil
		case headings == nil:
			headings = cells(line)
		case !strings.HasPrefix(line, "|---"):
			row := Row{}
			for i, cell := range cells(line) {
				row[headings[i]] = nil
				for _, match := range codeSpan.FindAllStringSubmatch(cell, -1) {
					row[headings[i]] = append(row[headings[i]], match[1])
				}
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func cells(line string) []string {
	const escapedBar = "\x00"
	all := strings.Split(strings.Trim(strings.ReplaceAll(line, `\|`, escapedBar), "|\n"), "|")
	for i, cell := range all {
		all[i] = strings.ReplaceAll(strings.TrimSpace(cell), escapedBar, "|")
	}
	return all
}
