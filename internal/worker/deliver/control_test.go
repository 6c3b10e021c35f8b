package deliver_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/worker"
	"daybook.dev/daybook/test/support/gnupg"
	"daybook.dev/daybook/test/support/rig"
	"daybook.dev/daybook/test/support/servers"
	"daybook.dev/daybook/test/support/specs"
)

var control = v1alpha1.ControlWriting{Name: "{file}.ctl", Content: "{file}|{rows}|{bytes}|{sha256}\n"}

// expectControl expects a file's control file to describe it as it is stored.
func expectControl(s *rig.Shop, name string, rows int) {
	GinkgoHelper()
	data := specs.Must(os.ReadFile(s.Outbox(name)))
	Expect(os.ReadFile(s.Outbox(name + ".ctl"))).To(BeEquivalentTo(fmt.Sprintf("%s|%d|%d|%x\n", name, rows, len(data), sha256.Sum256(data))))
}

var _ = Describe("A control file", func() {
	var n *rig.Nights
	BeforeEach(func() {
		n = rig.NewNights(rig.NewShop(), "")
		n.Daily.Spec.File.Control = &control
	})

	It("comes between the data and the marker, for each value", func() {
		n.Daily.Spec.ForEach, n.Daily.Spec.File.Name, n.Daily.Spec.File.MarkerSuffix = "_param_store", "{_param_store}.csv.gz", ".ok"
		n.Put("MI", 1, 1, 2, 3)
		n.Put("RM", 1, 4)
		Expect(n.Refresh(1)).To(Succeed())
		Expect(n.Follow(1)).To(HaveField("Written", []string{"MI.csv.gz", "MI.csv.gz.ctl", "MI.csv.gz.ok", "RM.csv.gz", "RM.csv.gz.ctl", "RM.csv.gz.ok"}))
		expectControl(n.Shop, "MI.csv.gz", 3)
		expectControl(n.Shop, "RM.csv.gz", 1)
	})

	DescribeTable("is right after a kill", func(leave func(path string) error, intents int) {
		n.Pass(1)
		n.Forget(1)
		Expect(leave(n.Outbox("01.csv.ctl"))).To(Succeed())
		n.Now = n.Now.Add(2 * time.Hour)
		Expect(n.Follow(1)).To(ends(v1alpha1.OutcomeDelivered))
		expectControl(n.Shop, "01.csv", 2)
		Expect(n.Entries(book.Intent)).To(HaveLen(intents))
	},
		Entry("that came before it", os.Remove, 2),
		Entry("that left an older one", func(path string) error { return os.WriteFile(path, []byte("older"), 0o644) }, 2),
		Entry("that came after it, with nothing written again", func(string) error { return nil }, 1),
	)
})

var _ = Describe("A signed file", Ordered, func() {
	const name, content = "daily.csv.pgp", "n\n1\n"
	var s *rig.Shop
	var ours, theirs gnupg.Home
	var partner string
	keys := map[string]gnupg.Key{}
	BeforeAll(func() {
		ours, theirs = gnupg.NewHome(), gnupg.NewHome()
		theirs.NewKey("ed25519", "cv25519", "", "--faked-system-time", "20250101T000000")
		partner = string(theirs.Run(nil, "--armor", "--export"))
		for _, algorithm := range []string{"ed25519", "rsa2048", "nistp256"} {
			keys[algorithm] = ours.NewKey(algorithm, "cv25519", "sesame", "--faked-system-time", "20250101T000000")
		}
		theirs.Run(ours.Run(nil, "--export"), "--import")
	})
	BeforeEach(func() {
		s = rig.NewShop()
		s.Load("a.csv", content)
		s.Output.File.Folder, s.Output.File.Name, s.Output.File.Control = "", name, &control
		s.Output.File.Encrypt = &v1alpha1.Encryption{PublicKey: partner, SignWith: &v1alpha1.SigningKey{SecretRef: v1alpha1.Reference{Name: "own"}}}
	})
	signWith := func(key gnupg.Key) {
		s.Secrets["own"] = map[string][]byte{"privateKey": key.Private("--armor"), "passphrase": []byte("sesame\n")}
	}
	expectSigned := func(key gnupg.Key) []byte {
		GinkgoHelper()
		message := specs.Must(os.ReadFile(s.Outbox(name)))
		Expect(theirs.Run(message, "--decrypt")).To(BeEquivalentTo(content))
		Expect(string(theirs.Run(message, "--status-fd", "1", "--decrypt"))).To(ContainSubstring("VALIDSIG " + key.Fingerprint))
		expectControl(s, name, 1)
		return message
	}

	It("is verified by GnuPG, and its pod mounts the key", func() {
		signWith(keys["ed25519"])
		Expect(s.OutputPlan().Secrets()).To(ConsistOf("own"))
		Expect(s.Deliver()).To(ends(v1alpha1.OutcomeDelivered))
		expectSigned(keys["ed25519"])
	})

	DescribeTable("is known again under ifExists: Fail, though a retry signs at another time", func(algorithm string) {
		signWith(keys[algorithm])
		s.UseSFTP(servers.SFTPOptions{})
		s.Output.File.IfExists, s.Connections["outbox"].SFTP.DirectWrite = v1alpha1.IfExistsFail, true
		s.Env.Now = func() time.Time { return time.Now().Add(-time.Hour) }
		Expect(s.Deliver()).To(ends(v1alpha1.OutcomeDelivered))
		message := expectSigned(keys[algorithm])

		s.Env.Now = time.Now
		Expect(os.Remove(s.Outbox(name + ".ctl"))).To(Succeed())
		Expect(s.Deliver()).To(ends(v1alpha1.OutcomeDelivered))
		Expect(expectSigned(keys[algorithm])).To(Equal(message))

		By("finishing one that was cut in its signature")
		Expect(os.Truncate(s.Outbox(name), int64(len(message)-30))).To(Succeed())
		Expect(s.Deliver()).To(ends(v1alpha1.OutcomeDelivered))
		message = expectSigned(keys[algorithm])

		By("leaving one with other rows")
		s.Load("a.csv", "n\n2\n")
		Expect(rig.ErrorOf(s.Deliver())).To(rig.FailPermanently("is already there"))
		Expect(expectSigned(keys[algorithm])).To(Equal(message))
	}, Entry(nil, "ed25519"), Entry(nil, "rsa2048"), Entry(nil, "nistp256"))

	It("is not made with a key that cannot be used, nor in a dry run", func(ctx context.Context) {
		Expect(rig.ErrorOf(s.Deliver())).To(rig.FailPermanently("spec.file.encrypt.signWith: Secret own has no value for the key privateKey"))
		s.Secrets["own"] = map[string][]byte{"privateKey": keys["ed25519"].Private()}
		p := s.OutputPlan()
		p.Run.DryRun = true
		Expect(rig.ErrorOf(worker.Run(ctx, p, s.Env))).To(rig.FailPermanently("is locked: add passphrase"))
		s.Secrets["own"]["passphrase"] = []byte("sesame")
		s.Secrets["own"]["privateKey"] = ours.Run(nil, "--passphrase", "sesame", "--export-secret-subkeys", keys["ed25519"].Fingerprint)
		Expect(rig.ErrorOf(s.Deliver())).To(rig.FailPermanently("cannot sign"))
		s.Secrets["own"]["privateKey"] = append(keys["ed25519"].Private(), keys["nistp256"].Private()...)
		Expect(rig.ErrorOf(s.Deliver())).To(rig.FailPermanently("2 keys that can sign"))
		Expect(os.ReadDir(s.Outbox(""))).To(BeEmpty())
	})
})
