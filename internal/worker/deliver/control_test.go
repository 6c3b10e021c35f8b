package deliver_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/minio/minio-go/v7"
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

	Context("in a new folder for each value, which a kill interrupts", func() {
		deliver := func(read func(name string) ([]byte, error), remove func(name string) error) {
			GinkgoHelper()
			n.Daily.Spec.ForEach, n.Daily.Spec.File.Folder = "_param_store", "out/{_param_store}"
			n.Pass(1)
			n.Forget(2)
			Expect(remove("out/RM/01.csv.ctl")).To(Succeed())
			n.Now = n.Now.Add(2 * time.Hour)
			Expect(n.Follow(1)).To(HaveField("Written", ConsistOf("out/RM/01.csv", "out/RM/01.csv.ctl")))
			for name, rows := range map[string]string{"out/MI/01.csv": "id\n11\n", "out/RM/01.csv": "id\n12\n"} {
				Expect(read(name)).To(BeEquivalentTo(rows))
				Expect(read(name + ".ctl")).To(BeEquivalentTo(fmt.Sprintf("01.csv|1|6|%x\n", sha256.Sum256([]byte(rows)))))
			}
			Expect(n.States()).To(ConsistOf(book.Complete))
		}

		It("goes to OpenSSH", func() {
			n.UseSFTP(servers.SFTPOptions{})
			deliver(func(name string) ([]byte, error) { return os.ReadFile(n.Outbox(name)) }, func(name string) error { return os.Remove(n.Outbox(name)) })
		})

		It("goes to MinIO", func(ctx context.Context) {
			server, bucket := n.UseBucket("outbox")
			deliver(func(name string) ([]byte, error) {
				object := specs.Must(server.Client.GetObject(ctx, bucket, name, minio.GetObjectOptions{}))
				defer object.Close()
				return io.ReadAll(object)
			}, func(name string) error {
				return server.Client.RemoveObject(ctx, bucket, name, minio.RemoveObjectOptions{})
			})
		})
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

	It("is verified by GnuPG as each value's attachment", func() {
		server := specs.Must(servers.StartMailpit(servers.MailpitOptions{}))
		DeferCleanup(server.Stop)
		signWith(keys["rsa2048"])
		s.Load("b.csv", "n\n2\n")
		s.Connections["mail"] = specs.MailServer(fmt.Sprintf("smtp: {host: %s, port: %d, tls: None}", server.Host, server.Port)).Spec
		s.Output.ForEach, s.Output.Email = "n", &v1alpha1.EmailDestination{
			ConnectionRef: v1alpha1.Reference{Name: "mail"}, To: []string{"a@shop.example"}, Subject: "{n}", Attachment: name, Encrypt: s.Output.File.Encrypt,
		}
		s.Output.File = nil
		Expect(s.OutputPlan().Secrets()).To(ContainElement("own"))
		Expect(s.Deliver()).To(ends(v1alpha1.OutcomeDelivered))
		mails := specs.Must(server.Take())
		Expect(mails).To(HaveLen(2))
		for _, m := range mails {
			Expect(theirs.Run(m.Attachments[0].Content, "--decrypt")).To(BeEquivalentTo("n\n" + m.Subject + "\n"))
			Expect(string(theirs.Run(m.Attachments[0].Content, "--status-fd", "1", "--decrypt"))).To(ContainSubstring("VALIDSIG " + keys["rsa2048"].Fingerprint))
		}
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
