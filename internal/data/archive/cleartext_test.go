package archive

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
)

// FuzzClearText compares the text with that of the library's decoder.
func FuzzClearText(f *testing.F) {
	for _, seed := range []string{"", "a,b \t\r\n- -1\n\n", "- \n-\n- - x", "- " + signatureStart} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		message := clearStart + "\nHash: SHA256\n\n" + text + "\n" + signatureStart + "\n\nAAAA\n" + signatureEnd + "\n"
		got, err := io.ReadAll(newClearText(strings.NewReader(message)))
		// GnuPG drops each CR at the end of a line, and the library only one.
		if strings.Count(text, "\r") != strings.Count(text, "\r\n") || strings.Contains("\n"+text, "\n"+signatureStart) {
			return
		}
		if want, _ := clearsign.Decode([]byte(message)); err != nil || want == nil || !bytes.Equal(got, want.Plaintext) {
			t.Fatalf("got %q, %v; want %v", got, err, want)
		}
	})
}
