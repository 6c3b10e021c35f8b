package files_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/test/support/gnupg"
	"daybook.dev/daybook/test/support/pack"
	"daybook.dev/daybook/test/support/rig"
	"daybook.dev/daybook/test/support/specs"
)

var _ = Describe("A signature by GnuPG", Ordered, ContinueOnFailure, func() {
	const decrypt = "files: {decrypt: {secretRef: {name: pgp}}}"
	var (
		home             gnupg.Home
		bank, ours, next gnupg.Key
		r                *rig.Datasource
	)
	public := func(key gnupg.Key) string { return string(home.Run(nil, "--armor", "--export", key.Fingerprint)) }
	sign := func(key gnupg.Key, content string, options ...string) string {
		return string(home.Run([]byte(content), slices.Concat([]string{"--local-user", key.Fingerprint}, options)...))
	}
	seal := func(content string) string { return string(ours.Encrypt([]byte(content))) }
	loads := func(files rig.Files) {
		GinkgoHelper()
		Expect(r.Holding(files).Refresh().Notes).To(ContainElement(HaveSuffix(": it is signed by the key " + bank.Fingerprint)))
		Expect(r.Lines()).To(Equal(paid))
	}
	changed := func(content string) string { return strings.Replace(content, "10.50", "90.50", 1) }
	BeforeAll(func() {
		home = gnupg.NewHome()
		bank, ours, next = home.NewKey("rsa2048", "cv25519", ""), home.NewKey("ed25519", "cv25519", ""), home.NewKey("nistp256", "nistp256", "")
	})
	BeforeEach(func() {
		r = rig.NewDatasource("")
		r.Object.Spec.Files.Verify = &v1alpha1.Verification{PublicKey: public(bank)}
		r.Secrets["pgp"] = map[string][]byte{"privateKey": ours.Private()}
		// No refusal here may give way to it.
		r.Run.Force = true
	})

	DescribeTable("that is attached", func(name string, options ...string) {
		loads(rig.Files{name: sign(bank, payments, options...)})
		r.Holding(rig.Files{name: sign(next, payments, options...)}).Refuse(name + ": it is signed by the key " + next.Fingerprint[24:])
		r.Holding(rig.Files{name: payments}).Refuse(name + ": it is not signed")
	},
		Entry("in binary", "a.csv.gpg", "--sign"),
		Entry("in text mode, with no compression", "a.csv.pgp", "--sign", "--textmode", "-z0"),
		Entry("in armor", "a.csv.asc", "--sign", "--armor"),
		Entry("in the clear", "a.csv.asc", "--clear-sign"),
		Entry("in the clear, under a plain name", "a.csv", "--clear-sign"),
		Entry("in binary, under a plain name", "a.csv", "--sign"),
	)

	It("is found around and inside other layers, and beside another's", func() {
		loads(rig.Files{"a.csv.gz.gpg": sign(bank, pack.Gzip(payments), "--sign")})
		loads(rig.Files{"a.zip.gpg": sign(bank, pack.Zip("b.csv", payments), "--sign")})
		loads(rig.Files{"a.zip": pack.Zip("b.csv.asc", sign(bank, payments, "--clear-sign"))})
		loads(rig.Files{"a.csv.asc": strings.ReplaceAll(sign(bank, payments, "--clear-sign"), "\n", "\r\n")})
		loads(rig.Files{"a.csv.gpg": sign(bank, payments, "--local-user", next.Fingerprint, "--digest-algo", "SHA512", "--sign")})
		loads(rig.Files{"a.csv.gpg": sign(next, payments, "--local-user", bank.Fingerprint, "--digest-algo", "SHA512", "--sign")})
		r.Holding(rig.Files{"a.zip": pack.Zip("b.csv.gpg", sign(bank, payments, "--sign"), "c.csv", payments)}).Refuse("a.zip/c.csv: it is not signed")
		r.Holding(rig.Files{"a.zip": pack.Zip()}).Refuse("a.zip: it is not signed")
		r.CSV("").Refuse("a.csv: it is not signed")
		r.Holding(rig.Files{"a.csv.gpg": string(home.Run([]byte(payments), "--store"))}).Refuse("it is not signed")
	})

	It("that is inside the encryption", func() {
		both := func(key gnupg.Key) rig.Files {
			return rig.Files{"a.csv.pgp": sign(key, payments, "--sign", "--encrypt", "--recipient", ours.Fingerprint)}
		}
		r.Holding(both(bank)).Refuse("set spec.files.decrypt")
		r.With(decrypt)
		loads(both(bank))
		loads(rig.Files{"a.csv.pgp": seal(sign(bank, payments, "--clear-sign"))})
		loads(rig.Files{"a.csv.gpg.pgp": seal(sign(bank, payments, "--sign"))})
		loads(rig.Files{"a.csv.pgp.asc": sign(bank, seal(payments), "--sign", "--armor")})
		r.Holding(both(ours)).Refuse("it is signed by the key " + ours.Fingerprint[24:])
		r.Holding(rig.Files{"a.csv.pgp": seal(payments)}).Refuse("a.csv.pgp: it is not signed")
		r.Holding(rig.Files{"a.csv.pgp": sign(bank, payments, "--sign")}).Refuse("not encrypted")
		r.Holding(rig.Files{"a.csv.asc": sign(bank, payments, "--clear-sign")}).Refuse("not encrypted")
	})

	It("that is detached", func() {
		r.With("files: {verify: {signatureSuffix: .sig}}")
		signature := sign(bank, payments, "--detach-sign")
		loads(rig.Files{"a.csv": payments, "a.csv.sig": signature})
		loads(rig.Files{"a.csv.gz": pack.Gzip(payments), "a.sig": sign(bank, pack.Gzip(payments), "--detach-sign", "--armor")})
		r.Holding(rig.Files{"a.csv": changed(payments), "a.csv.sig": signature}).Refuse("a.csv: its signature does not match")
		r.Holding(rig.Files{"a.csv": payments, "a.csv.sig": sign(next, payments, "--detach-sign")}).Refuse("it is signed by the key " + next.Fingerprint[24:])
		r.Holding(rig.Files{"a.csv": payments, "a.csv.sig": signature[:40]}).Refuse("its signature is damaged")
		Expect(r.CSV(payments).FailTransiently()).To(MatchError(ContainSubstring("a.csv has no a.csv.sig")))

		r.With(decrypt)
		sealed := seal(payments)
		loads(rig.Files{"a.csv.pgp": sealed, "a.csv.sig": signature})
		loads(rig.Files{"a.csv.pgp": sealed, "a.csv.pgp.sig": sign(bank, sealed, "--detach-sign")})
	})

	It("does not cover what was changed or added, and no message quotes that", func() {
		clearSigned, binary := sign(bank, payments, "--clear-sign"), sign(bank, payments, "--sign", "-z0")
		r.CSV(changed(clearSigned)).Refuse("does not match")
		r.CSV(changed(binary)).Refuse("does not match")
		r.CSV(clearSigned + "Eve,1.00\n").Refuse("more follows its signature")
		r.CSV("payee,amount\nEve,1.00\n" + clearSigned).Refuse("it is not signed")
		r.CSV(clearSigned[:len(clearSigned)-40]).Refuse("cut short")
		r.CSV(binary[:strings.Index(binary, "20.25\n")+6]).Refuse("signature does not match")
		r.CSV(binary + string(home.Run([]byte(payments), "--store", "-z0"))).Refuse("a.csv")

		long := sign(bank, payments+strings.Repeat(strings.Repeat("x", 1000)+",1\n", 34_000), "--sign", "-z0")
		r.CSV(strings.Replace(long, "payee", "_file", 1)).Refuse("does not match")
	})

	It("is asked of unchanged files once it is set, and makes a bad file like any other", func() {
		verify := r.Object.Spec.Files.Verify
		r.With(byFile).Object.Spec.Files.Verify, r.Run.Force = nil, false
		put(r, "a.csv", payments, time.Hour)
		r.Refresh()
		r.Object.Spec.Files.Verify = verify
		r.Refuse("a.csv: it is not signed")
		put(r, "b.csv", sign(bank, payments, "--sign"), time.Hour)
		put(r, "c.csv", changed(sign(bank, payments, "--sign", "-z0")), time.Hour)
		r.With("files: {ifInvalid: Skip}").Refresh()
		Expect(r.Lines("_file")[1:]).To(ConsistOf("Ada|10.50|a.csv", "Tea|20.25|a.csv", "Ada|10.50|b.csv", "Tea|20.25|b.csv"))
		Expect(r.Entries(book.Invalid)).To(ContainElement(And(HaveField("Name", "c.csv"), HaveField("Cause", ContainSubstring("does not match")))))
	})

	It("is checked by each shard, beside a control file", func(ctx SpecContext) {
		r.With(byFile).With("files: {verify: {signatureSuffix: .sig}, control: {suffix: .ctl, rowCountField: 1}}").Sharded(2).Run.Force = false
		good := sign(bank, payments, "--detach-sign")
		r.Holding(rig.Files{
			"a.csv": payments, "a.ctl": "2", "a.sig": good, "b.csv": changed(payments), "b.ctl": "2", "b.sig": good,
			"c.csv": payments, "c.ctl": "3", "c.sig": good, "d.csv": payments, "d.ctl": "2", "d.sig": good, "e.csv": payments, "e.ctl": "2",
		})
		Expect(r.Start().Fail(ctx, 0)).To(MatchError(ContainSubstring("b.csv: its signature does not match")))
		Expect(r.InLake(".metadata.json")).To(BeEmpty())
		Expect(r.With("files: {ifInvalid: Skip}").Start().Together()).To(ContainElement(HaveField("Notes", ContainElements(
			HavePrefix("left out 2 bad files"), HavePrefix("1 file not ready: e.csv"), ContainSubstring("signed by the key "+bank.Fingerprint)))))
		Expect(r.Lines("_file")[1:]).To(ConsistOf("Ada|10.50|a.csv", "Tea|20.25|a.csv", "Ada|10.50|d.csv", "Tea|20.25|d.csv"))
	})

	It("counts from any of the keys, by a subkey too, until that key is revoked or has expired", func() {
		home.Run(nil, "--passphrase", "", "--quick-add-key", next.Fingerprint, "ed25519", "sign", "never")
		r.Object.Spec.Files.Verify.PublicKey += public(next)
		attached, detached := sign(next, payments, "--sign"), sign(next, payments, "--detach-sign")
		r.CSV(attached).Refresh()

		revocation := specs.Must(os.ReadFile(filepath.Join(string(home), "openpgp-revocs.d", next.Fingerprint+".rev")))
		home.Run([]byte(strings.Replace(string(revocation), ":-----BEGIN", "-----BEGIN", 1)), "--import")
		r.Object.Spec.Files.Verify.PublicKey = public(next)
		r.Refuse("which is revoked")
		r.With("files: {verify: {signatureSuffix: .sig}}").Holding(rig.Files{"a.csv": payments, "a.csv.sig": detached}).Refuse("which is revoked")

		const then = "--faked-system-time=20200101T000000!"
		old := home.NewKey("nistp384", "nistp384", "", then)
		detached = sign(old, payments, then, "--detach-sign")
		home.Run(nil, "--faked-system-time=20200102T000000!", "--quick-set-expire", old.Fingerprint, "1y")
		r.Object.Spec.Files.Verify.PublicKey = public(old)
		r.Holding(rig.Files{"a.csv": payments, "a.csv.sig": detached}).Refuse("which has expired")
	})

	It("needs a public key, once, which the preview names", func() {
		verdictOn := func(key string) (faults, previews []string) {
			ds := specs.Sales("")
			ds.Spec.Files.Verify = &v1alpha1.Verification{PublicKey: key}
			verdict := check.Feed(ds, nil, specs.World())
			for _, found := range verdict.Faults {
				faults = append(faults, found.Detail)
			}
			return faults, verdict.AdmissionWarnings()
		}
		faults, previews := verdictOn(public(bank))
		Expect(faults).To(BeEmpty())
		Expect(previews).To(ContainElement("spec.files.verify: each file needs a signature inside it by " + bank.Fingerprint))
		for key, want := range map[string]string{string(ours.Private("--armor")): "private key", public(bank) + public(bank): "twice", bank.Fingerprint: "not a whole PGP public key"} {
			faults, _ = verdictOn(key)
			Expect(faults).To(ConsistOf(ContainSubstring(want)))
		}
	})
})
