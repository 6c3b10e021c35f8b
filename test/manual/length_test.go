package manual_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/test/manual"
)

var _ = It("The manual stays short, beside the generated reference and the changelog", func() {
	words := 0
	for _, page := range manual.Pages() {
		if !slices.Contains([]manual.Page{"docs/reference/fields.md", "CHANGELOG.md"}, page) {
			words += page.Words()
		}
	}
	Expect(words).To(And(BeNumerically(">", 0), BeNumerically("<=", 35_000)))
})
