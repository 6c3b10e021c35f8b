package files_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/test/support/rig"
)

var _ = It("counts the bytes that came, and not those that were listed", func() {
	r := rig.NewDatasource("files: {csv: {header: false}}")
	r.ServeBySFTP()
	// The kernel gives this file no size. It holds "Linux\n".
	Expect(os.Symlink("/proc/sys/kernel/ostype", filepath.Join(r.Dir, "inbox", "a.csv"))).To(Succeed())
	Expect(r.Refresh().BytesRead).To(BeEquivalentTo(6))
	Expect(r.Entries(book.Loaded)).To(ConsistOf(HaveField("Bytes", BeEquivalentTo(6))))
})
