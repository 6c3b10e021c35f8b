package lazy

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestLazy(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Lazy")
}

var _ = Describe("Regexp", func() {
	It("compiles its pattern once", func() {
		digits := Regexp(`\d+`)
		Expect(digits().FindString("a12")).To(Equal("12"))
		Expect(digits()).To(BeIdenticalTo(digits()))
	})

	It("lets no test start with a bad pattern", func() {
		Expect(func() { Regexp(`(`) }).To(Panic())
	})
})
