package ftps_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestFTPS(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "FTPS")
}
