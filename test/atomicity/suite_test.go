//go:build linux

// Package atomicity_test kills the worker program, fills its disks and cuts its connections, and then looks at
// the tables and files that it was writing.
package atomicity_test

import (
	"context"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/test/support/servers"
	"daybook.dev/daybook/test/support/soak"
)

func TestAtomicity(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Atomicity")
}

var (
	workerProgram, stepperProgram string
	objectStore                   *servers.MinIO
	// random is seeded again for each spec, so that one can be repeated alone.
	random *rand.Rand
)

var _ = BeforeSuite(func(ctx context.Context) {
	// Not bin/worker, which another suite may be writing.
	dir := GinkgoT().TempDir()
	workerProgram, stepperProgram = filepath.Join(dir, "worker"), filepath.Join(dir, "stepper")
	build := exec.CommandContext(ctx, "go", "build", "-tags=netgo,osusergo,grpcnotrace", "-ldflags=-s -w", "-o", dir, "daybook.dev/daybook/cmd/worker", "./stepper")
	output, err := build.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	objectStore = must(servers.StartMinIO(servers.MinIOOptions{}))
	DeferCleanup(objectStore.Stop)
})

var _ = BeforeEach(func() { random = rand.New(rand.NewPCG(soak.Seed(), 0)) })

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// firstOrAll returns all entries in the full form of this suite, and otherwise only the first.
func firstOrAll(entries ...TableEntry) []TableEntry { return entries[:soak.Size(1, len(entries))] }

// spread returns count points from 1 to last, in random order: one from each of count equal intervals.
func spread(count, last int) []int {
	points := make([]int, count)
	for i, stretch := range random.Perm(count) {
		points[i] = 1 + (stretch*last+random.IntN(last))/count
	}
	return points
}
