package firstgc

import (
	"runtime"
	"runtime/metrics"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestFirstGC(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "First GC")
}

func gcPercent() uint64 {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

var _ = It("gives the collector its usual pace back after the first collection", func() {
	Expect(gcPercent()).To(BeEquivalentTo(800))
	runtime.GC()
	Eventually(gcPercent).Should(BeEquivalentTo(100))
})
