package manual_test

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/test/manual"
	"daybook.dev/daybook/test/support/tools"
)

// stringsIn returns a Go file's strings, one on a line. Two with a + between them are one.
func stringsIn(source []byte) string {
	var all strings.Builder
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	for {
		switch _, kind, literal := s.Scan(); kind {
		case token.EOF:
			return all.String()
		case token.STRING:
			text, _ := strconv.Unquote(literal)
			all.WriteString(text)
		case token.ADD:
		default:
			all.WriteByte('\n')
		}
	}
}

// sayable is all that the programs can say, and so neither their comments nor their tests.
var sayable = sync.OnceValue(func() string {
	var all strings.Builder
	Expect(filepath.WalkDir(filepath.Join(tools.Root(), "internal"), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		all.WriteString(stringsIn(source))
		return err
	})).To(Succeed())
	return all.String()
})

// unsaid returns those fixed parts of a message, between its ellipses, that no program says.
func unsaid(message string) (parts []string) {
	for part := range strings.SplitSeq(message, "…") {
		if part = strings.TrimSpace(part); !strings.Contains(sayable(), part) {
			parts = append(parts, part)
		}
	}
	return parts
}

var _ = Describe("A column headed Message", func() {
	It("quotes only words that are still in the source", func() {
		quoted, outdated := 0, []string{}
		for _, page := range manual.Pages() {
			for _, row := range page.Rows() {
				messages, hasColumn := row["Message"]
				Expect(hasColumn && messages == nil).To(BeFalse(), "a row of %s has no message in backquotes", page)
				for _, message := range messages {
					quoted++
					for _, part := range unsaid(message) {
						outdated = append(outdated, string(page)+": "+part)
					}
				}
			}
		}
		Expect(outdated).To(BeEmpty())
		Expect(quoted).To(BeNumerically(">", 15))
	})

	It("is not satisfied by a comment", func() {
		Expect(unsaid("no file was found … marks errors with whether a retry can help")).To(HaveExactElements(HavePrefix("marks errors")))
	})
})
