package publish_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/test/support/servers"
)

func TestPublish(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Publish")
}

var postgres *servers.Database

var _ = BeforeSuite(func() {
	var err error
	postgres, err = servers.StartPostgres(servers.DatabaseOptions{})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(postgres.Stop)
})
