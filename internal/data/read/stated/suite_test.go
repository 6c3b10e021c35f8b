package stated

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestStated(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Stated")
}
