package webhook

import (
	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"daybook.dev/daybook/test/support/specs"
)

var _ = ginkgo.DescribeTable("A signing key needs the right to get its Secret", func(changes, block string) {
	path := spec.Child(block, "encrypt", "signWith", "secretRef", "name")
	gomega.Expect(usesOfFeed(specs.Daily(changes))).To(gomega.ConsistOf(use{path, "get", "secrets", "own"}))
},
	ginkgo.Entry("for a file", `file: {encrypt: {signWith: {secretRef: {name: own}}}}`, "file"),
	ginkgo.Entry("for a mail", `file: null, email: {encrypt: {signWith: {secretRef: {name: own}}}}`, "email"),
)
