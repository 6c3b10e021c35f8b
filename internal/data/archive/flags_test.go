package archive_test

import (
	"bytes"
	"io"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/archive"
	"daybook.dev/daybook/internal/data/archive/recipients"
	"daybook.dev/daybook/test/support/gnupg"
)

// GnuPG always writes key flags, so the library makes these keys, and GnuPG shows that they can be used.
var _ = DescribeTable("A key is used as GnuPG uses it", func(change func(*openpgp.Entity)) {
	key, err := openpgp.NewEntity("", "", "old@example.com", nil)
	Expect(err).NotTo(HaveOccurred())
	change(key)
	var private bytes.Buffer
	Expect(key.SerializePrivate(&private, nil)).To(Succeed())
	home := gnupg.NewHome()
	home.Run(private.Bytes(), "--import")

	w := archive.Wrapping{Name: "a.csv.pgp", Now: time.Now()}
	w.Recipients, err = recipients.Read(string(home.Run(nil, "--export", "--armor")))
	Expect(err).NotTo(HaveOccurred())
	Expect(w.Recipients.UsableAt(w.Now)).To(Succeed())
	var wrapped, sealed bytes.Buffer
	Expect(w.Wrap(&wrapped, func(out io.Writer) error { _, err := io.WriteString(out, rows); return err })).To(Succeed())
	Expect(w.Seal(&sealed, strings.NewReader(rows), []byte("secret"))).Error().NotTo(HaveOccurred())
	Expect(home.Run(wrapped.Bytes(), "--decrypt")).To(BeEquivalentTo(rows))
	Expect(home.Run(sealed.Bytes(), "--decrypt")).To(BeEquivalentTo(rows))

	r := newRecorder()
	r.files.Decrypt = &v1alpha1.Decryption{}
	r.keys, err = archive.ReadKeys(private.Bytes(), nil)
	Expect(err).NotTo(HaveOccurred())
	for _, option := range []string{"--recipient", "--hidden-recipient"} {
		message := home.Run([]byte(rows), option, "old@example.com", "--encrypt")
		Expect(r.unwrap(w.Name, string(message))).To(HaveExactElements(w.Name+"="+rows), option)
	}
},
	Entry("with no flags and no subkey", func(key *openpgp.Entity) {
		key.PrimaryIdentity().SelfSignature.FlagsValid, key.Subkeys = false, nil
	}),
	Entry("with no flags on its subkey", func(key *openpgp.Entity) { key.Subkeys[0].Sig.FlagsValid = false }),
	Entry("with a subkey for storage alone", func(key *openpgp.Entity) { key.Subkeys[0].Sig.FlagEncryptCommunications = false }),
)
