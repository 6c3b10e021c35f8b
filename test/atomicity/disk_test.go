//go:build linux

package atomicity_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/test/support/process"
	"daybook.dev/daybook/test/support/soak"
)

// disk is a small tmpfs. It is mounted in a namespace of its own, which needs no root and goes with its process.
type disk struct{ dir, ballast string }

func newDisk() disk {
	GinkgoHelper()
	mountPoint := GinkgoT().TempDir()
	holder := exec.Command("unshare", "--map-root-user", "--mount",
		"sh", "-c", `mount -t tmpfs -o size=4m,huge=never tmpfs "$0" && echo && exec sleep infinity`, mountPoint)
	holder.Stderr, holder.SysProcAttr = GinkgoWriter, process.Attributes()
	mounted := must(holder.StdoutPipe())
	Expect(holder.Start()).To(Succeed())
	DeferCleanup(func() { _, _ = holder.Process.Kill(), holder.Wait() })
	Expect(bufio.NewReader(mounted).ReadByte()).Error().NotTo(HaveOccurred(), "these specs need user namespaces")

	top := fmt.Sprint("/proc/", holder.Process.Pid, "/root", mountPoint)
	// The files are one level down, so that a path that resolves the link above fails, rather than reaching the bare
	// mount point.
	d := disk{dir: filepath.Join(top, "files"), ballast: filepath.Join(top, "ballast")}
	Expect(os.Mkdir(d.dir, 0o755)).To(Succeed())
	return d
}

func (d disk) free() { Expect(os.WriteFile(d.ballast, nil, 0o600)).To(Succeed()) }

func (d disk) fillUpTo(freeBlocks int) {
	d.free()
	var stat unix.Statfs_t
	Expect(unix.Statfs(d.dir, &stat)).To(Succeed())
	Expect(os.WriteFile(d.ballast, make([]byte, (int64(stat.Bavail)-int64(freeBlocks))*stat.Bsize), 0o600)).To(Succeed())
}

// retryWithMoreRoom attempts a Run with more and more free space, so that each write is once the one that fails. It
// returns the result of the first attempt that succeeds.
func (d disk) retryWithMoreRoom(c *cluster, p *plan.Plan, afterFailure func(podResult)) podResult {
	defer d.free()
	for blocks, failures := 0, 0; ; blocks, failures = blocks+soak.Size(1+2*blocks, 1), failures+1 {
		By(fmt.Sprint("leaving ", blocks, " blocks free"))
		d.fillUpTo(blocks)
		ended := c.run(p)
		if ended.Code == 0 {
			Expect(failures).To(BeNumerically(">", 1))
			AddReportEntry("full disks", failures)
			return ended
		}
		afterFailure(ended)
	}
}

func reportFullDisk() OmegaMatcher {
	return HaveField("Error", MatchRegexp("[Nn]o space left on device"))
}

var _ = Describe("A full disk", Label("soak"), func() {
	var c *cluster
	var small disk
	BeforeEach(func() { c, small = newCluster(), newDisk() })

	DescribeTable("leaves the table as it was, until a retry has room", func(isScratch bool) {
		if isScratch {
			c.scratch = small.dir
		} else {
			c.claims = small.dir
		}
		s := newSales(c, onVolume, onVolume)
		s.refresh()
		p := s.newRefresh()
		ended := small.retryWithMoreRoom(c, p, func(failed podResult) {
			Expect(failed).To(And(askForRetry(), reportFullDisk()))
			s.expectWhole()
		})
		Expect(ended).To(endWith(v1alpha1.OutcomeCommitted))
		s.expectWhole(p)
		Expect(s.has(p)).To(BeTrue())
		// There may have been no room for the hint, which the next refresh writes.
		s.refresh()
	}, firstOrAll(Entry("under the table", false), Entry("under scratch", true)))

	It("gets the room of expired snapshots back, though no refresh can commit", func() {
		c.claims = small.dir
		s := newSales(c, onVolume, onVolume)
		s.batchRows = 4000
		for range 5 {
			p := s.newRefresh()
			p.Datasource.Timeout = "1s"
			Expect(s.run(p)).To(endWith(v1alpha1.OutcomeCommitted))
			s.expectFinished(p)
		}
		p := s.newRefresh()
		p.Datasource.Table.Retention = "1ms"
		time.Sleep(time.Second)
		small.fillUpTo(12)
		Expect(s.run(p)).To(And(askForRetry(), reportFullDisk(), HaveField("Error", ContainSubstring("the next attempt may fit"))))
		Expect(s.rows("")).To(Equal(s.model()))
		Expect(s.run(p)).To(endWith(v1alpha1.OutcomeCommitted))
		s.history = append(s.history, p.Run.UID)
		Expect(s.rows("")).To(Equal(s.model()))
	})

	deliver := func(d *daily, cause OmegaMatcher) {
		p := d.newDelivery(true)
		ended := small.retryWithMoreRoom(c, p, func(failed podResult) {
			Expect(failed).To(And(askForRetry(), cause))
			Expect(d.expectWhole(p)).To(BeFalse())
			Expect(d.outbox.names(p.Run.UID)).To(ConsistOf("other", d.name), "a failed attempt should give its room back")
		})
		Expect(ended).To(endWith(v1alpha1.OutcomeDelivered))
		d.expectFinished(p)
	}

	It("under a volume keeps the older file, until a retry has room", func() {
		c.claims = small.dir
		deliver(newDaily(c, onVolume, "daily.csv", 1000), reportFullDisk())
	})

	It("under OpenSSH keeps the older file, until a retry has room", func() {
		outbox := func(c *cluster, name string) place { return servedByOpenSSH(c, name, small.dir) }
		// Version 3 of the protocol has no code for a full disk.
		deliver(newDaily(c, outbox, "daily.csv", 1000), HaveField("Error", ContainSubstring("SSH_FX_FAILURE")))
	})

	DescribeTable("under scratch lets no shortened file out", func(name string) {
		c.scratch = small.dir
		// The rows take several blocks even when compressed, so that the disk also fills in the middle of the file.
		deliver(newDaily(c, onVolume, name, 5000), reportFullDisk())
	}, firstOrAll(Entry(nil, "daily.csv.gz"), Entry(nil, "daily.parquet"), Entry(nil, "daily.xlsx")))
})
