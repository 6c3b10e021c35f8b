package deliver_test

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/worker"
	"daybook.dev/daybook/test/support/gnupg"
	"daybook.dev/daybook/test/support/rig"
	"daybook.dev/daybook/test/support/servers"
)

var _ = Describe("A file", func() {
	const name, content = "daily.csv", "n\n1\n"
	var s *rig.Shop
	outbox := func() rig.Files { return rig.FilesBelow(Default, s.Outbox("")) }
	occupy := func(text string) { Expect(os.WriteFile(s.Outbox(name), []byte(text), 0o644)).To(Succeed()) }
	BeforeEach(func() {
		s = rig.NewShop()
		s.Load("a.csv", content)
		s.Output.File.Folder, s.Output.File.Name = "", name
	})

	Context("whose upload is killed half-way", func() {
		whole := "n\n" + rig.NumberLines(1, 700_000)
		BeforeEach(func() {
			s.Load("a.csv", whole)
			s.UseSFTP(servers.SFTPOptions{})
			s.Output.File.IfExists, s.Output.File.MarkerSuffix = v1alpha1.IfExistsFail, ".done"
		})
		killAndRetry := func(ctx context.Context) (left []string) {
			p, restore := s.OutputPlan(), s.CutAfter(4<<20)
			Expect(rig.ErrorOf(worker.Run(ctx, p, s.Env))).To(And(HaveOccurred(), Not(Satisfy(fault.IsPermanent))))
			for file := range outbox() {
				left = append(left, file)
			}
			restore()
			Expect(worker.Run(ctx, p, s.Env)).To(HaveField("Written", []string{name, name + ".done"}))
			Expect(outbox()).To(Equal(rig.Files{name: whole, name + ".done": ""}))
			return left
		}

		It("leaves only a hidden name, which the retry clears away", func(ctx context.Context) {
			Expect(killAndRetry(ctx)).To(ConsistOf(MatchRegexp(`^\.daybook-\w+\.part$`)))
		})

		It("leaves no marker under directWrite, and the retry knows its own beginning", func(ctx context.Context) {
			s.Connections["outbox"].SFTP.DirectWrite = true
			Expect(os.WriteFile(s.Outbox(name+".done"), nil, 0o644)).To(Succeed())
			Expect(killAndRetry(ctx)).To(ConsistOf(name))
		})
	})

	Context("under directWrite, that begins with the one already there", func() {
		// Its lines have 8 bytes, so that a request ends with one.
		var whole string
		BeforeEach(func() {
			s.Output.Query = "SELECT unnest(range(1000000, 1010000)) AS numbers"
			whole = "numbers\n"
			for n := 1_000_000; n < 1_010_000; n++ {
				whole += strconv.Itoa(n) + "\n"
			}
			s.UseSFTP(servers.SFTPOptions{})
			s.Connections["outbox"].SFTP.DirectWrite = true
		})
		expectKept := func(size int, others rig.Files) {
			GinkgoHelper()
			occupy(whole[:size])
			s.Output.File.IfExists = v1alpha1.IfExistsFail
			Expect(rig.ErrorOf(s.Deliver())).To(rig.FailPermanently("remove that file"))
			s.Output.File.IfExists = v1alpha1.IfExistsSkip
			Expect(s.Deliver()).To(HaveField("Outcome", v1alpha1.OutcomeSkipped))
			others[name] = whole[:size]
			Expect(outbox()).To(Equal(others))
		}

		It("keeps a finished one", func() {
			expectKept(24, rig.Files{})
			expectKept(23, rig.Files{})
			s.Output.File.MarkerSuffix = ".done"
			expectKept(24, rig.Files{})
			Expect(os.WriteFile(s.Outbox(name+".done"), nil, 0o644)).To(Succeed())
			for _, size := range []int{0, 20, 32 << 10} {
				expectKept(size, rig.Files{name + ".done": ""})
			}
		})

		It("neither overwrites nor skips one that may be half, unless a marker would have told", func() {
			s.Output.File.IfExists = v1alpha1.IfExistsSkip
			for _, size := range []int{0, 20, 32 << 10} {
				s.Output.File.MarkerSuffix = ""
				occupy(whole[:size])
				Expect(rig.ErrorOf(s.Deliver())).To(rig.FailPermanently("set spec.file.markerSuffix"))
				Expect(outbox()).To(Equal(rig.Files{name: whole[:size]}))
				s.Output.File.MarkerSuffix = ".done"
				Expect(s.Deliver()).To(HaveField("Written", []string{name, name + ".done"}))
				Expect(outbox()).To(Equal(rig.Files{name: whole, name + ".done": ""}))
				Expect(os.Remove(s.Outbox(name + ".done"))).To(Succeed())
			}
		})

		It("finishes one that stops inside a line, where a request ends", func() {
			s.Output.Query, s.Output.File.IfExists = "SELECT unnest(range(1000000, 1010000)) AS num", v1alpha1.IfExistsFail
			whole = "num" + whole[len("numbers"):]
			occupy(whole[:32<<10])
			Expect(s.Deliver()).To(HaveField("Outcome", v1alpha1.OutcomeDelivered))
			Expect(outbox()).To(Equal(rig.Files{name: whole}))
		})
	})

	It("is known again by a retry although it is encrypted, and told from one with other rows", func() {
		const sealed = "daily.csv.pgp"
		first, second := gnupg.NewHome(), gnupg.NewHome()
		first.NewKey("ed25519", "cv25519", "")
		second.NewKey("rsa2048", "rsa2048", "")
		s.UseSFTP(servers.SFTPOptions{})
		s.Connections["outbox"].SFTP.DirectWrite = true
		s.Output.File.Name, s.Output.File.MarkerSuffix, s.Output.File.IfExists = sealed, ".done", v1alpha1.IfExistsFail
		s.Output.File.Encrypt = &v1alpha1.Encryption{PublicKey: string(first.Run(nil, "--armor", "--export")) + string(second.Run(nil, "--armor", "--export"))}
		Expect(rig.ErrorOf(s.Deliver())).To(Succeed())
		message := outbox()[sealed]
		Expect(first.Run([]byte(message), "--decrypt")).To(BeEquivalentTo(content))
		Expect(second.Run([]byte(message), "--decrypt")).To(BeEquivalentTo(content))

		for _, policy := range []v1alpha1.IfExistsPolicy{v1alpha1.IfExistsFail, v1alpha1.IfExistsSkip} {
			s.Output.File.IfExists = policy
			Expect(os.Remove(s.Outbox(sealed + ".done"))).To(Succeed())
			Expect(s.Deliver()).To(HaveField("Outcome", v1alpha1.OutcomeDelivered))
			Expect(outbox()).To(Equal(rig.Files{sealed: message, sealed + ".done": ""}))
		}

		By("finishing half of one")
		Expect(os.Remove(s.Outbox(sealed + ".done"))).To(Succeed())
		Expect(os.Truncate(s.Outbox(sealed), int64(len(message)-9))).To(Succeed())
		Expect(s.Deliver()).To(HaveField("Written", []string{sealed, sealed + ".done"}))
		message = outbox()[sealed]
		Expect(first.Run([]byte(message), "--decrypt")).To(BeEquivalentTo(content))

		By("leaving one with other rows")
		s.Load("a.csv", "n\n2\n")
		Expect(s.Deliver()).To(HaveField("Outcome", v1alpha1.OutcomeSkipped))
		Expect(outbox()).To(HaveKeyWithValue(sealed, message))

		By("having another session key for the same rows of another table")
		other := rig.NewShop()
		other.Load("a.csv", content)
		other.Output = s.Output
		Expect(rig.ErrorOf(other.Deliver())).To(Succeed())
		Expect(rig.FilesBelow(Default, other.Outbox(""))[sealed]).NotTo(HaveSuffix(message[len(message)-20:]))
	})

	It("replaces another on a server with no posix-rename", func() {
		s.UseSFTP(servers.SFTPOptions{Deny: []string{"posix-rename"}})
		occupy("old")
		Expect(s.Deliver()).To(HaveField("Outcome", v1alpha1.OutcomeDelivered))
		Expect(outbox()).To(Equal(rig.Files{name: content}))
	})

	It("needs directWrite on a server that cannot rename", func() {
		s.UseSFTP(servers.SFTPOptions{Deny: []string{"posix-rename", "rename"}})
		occupy("old")
		Expect(rig.ErrorOf(s.Deliver())).To(rig.FailPermanently("directWrite"))
		Expect(outbox()).To(Equal(rig.Files{name: "old"}))
		s.Connections["outbox"].SFTP.DirectWrite = true
		Expect(s.Deliver()).To(HaveField("Outcome", v1alpha1.OutcomeDelivered))
		Expect(outbox()).To(Equal(rig.Files{name: content}))
	})

	DescribeTable("is uploaded once to a server that collects it at once", func(deny []string) {
		s.UseSFTP(servers.SFTPOptions{Deny: deny})
		var collected atomic.Int32
		stop, kept := make(chan struct{}), filepath.Join(GinkgoT().TempDir(), name)
		defer close(stop)
		go func() {
			for {
				select {
				case <-stop:
					return
				case <-time.After(100 * time.Microsecond):
					if os.Rename(s.Outbox(name), kept) == nil {
						collected.Add(1)
					}
				}
			}
		}()
		Expect(s.Deliver()).To(HaveField("Outcome", v1alpha1.OutcomeDelivered))
		Eventually(outbox).Should(BeEmpty())
		Eventually(collected.Load).Should(BeEquivalentTo(1))
		Expect(os.ReadFile(kept)).To(BeEquivalentTo(content))
	}, Entry("and allows stat", nil), Entry("and denies stat", []string{"stat", "lstat", "fstat"}))

	It("says in a dry run that a real one would fail for a name that other bytes have taken", func(ctx context.Context) {
		s.Output.File.IfExists = v1alpha1.IfExistsFail
		p := s.OutputPlan()
		p.Run.DryRun = true
		occupy("n\n2\n")
		Expect(worker.Run(ctx, p, s.Env)).To(HaveField("Notes", ConsistOf(MatchRegexp("^a real run would fail: .*daily.csv is already there"))))
		occupy(content)
		Expect(worker.Run(ctx, p, s.Env)).To(HaveField("Notes", ConsistOf(MatchRegexp(`^\S*daily.csv is already there`))))
	})

	It("follows ifExists, and counts its own bytes as delivered", func() {
		s.Output.File.MarkerSuffix = ".ok"
		occupy("n\n2\n")
		s.Output.File.IfExists = v1alpha1.IfExistsFail
		Expect(rig.ErrorOf(s.Deliver())).To(rig.FailPermanently("daily.csv is already there, and spec.file.ifExists is Fail"))
		s.Output.File.IfExists = v1alpha1.IfExistsSkip
		Expect(s.Deliver()).To(And(HaveField("Outcome", v1alpha1.OutcomeSkipped), HaveField("RowsWritten", BeZero()), HaveField("Notes", HaveLen(1))))
		Expect(outbox()).To(Equal(rig.Files{name: "n\n2\n"}))

		occupy(content)
		s.Output.File.IfExists = v1alpha1.IfExistsFail
		Expect(s.Deliver()).To(And(HaveField("Outcome", v1alpha1.OutcomeDelivered), HaveField("Notes", ConsistOf(ContainSubstring("same bytes")))))
		Expect(outbox()).To(Equal(rig.Files{name: content, name + ".ok": ""}))
	})

	It("follows ifExists on MinIO", func() {
		s.UseBucket("outbox")
		s.Output.File.IfExists = v1alpha1.IfExistsFail
		for range 2 {
			Expect(s.Deliver()).To(HaveField("Outcome", v1alpha1.OutcomeDelivered))
		}
		s.Load("a.csv", "n\n2\n")
		Expect(rig.ErrorOf(s.Deliver())).To(rig.FailPermanently("already there"))
	})

	It("is not written blindly when ifExists cannot look", func() {
		s.UseSFTP(servers.SFTPOptions{Deny: []string{"stat", "lstat", "opendir"}})
		s.Output.File.IfExists = v1alpha1.IfExistsSkip
		Expect(rig.ErrorOf(s.Deliver())).To(rig.FailPermanently("needs to see whether the file is there"))
		Expect(outbox()).To(BeEmpty())
	})
})
