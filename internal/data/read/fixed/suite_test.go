package fixed

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestFixed(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Fixed")
}
