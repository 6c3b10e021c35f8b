package archive_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"runtime"
	"strings"
	"testing/iotest"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/archive"
	"daybook.dev/daybook/internal/data/read"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/test/support/pack"
)

const rows = "id,name\n1,Ada\n2,Grace\n"

// recorder is a Stage that keeps each part as "name=content".
type recorder struct {
	*read.Stage
	files        v1alpha1.FilesSource
	keys         *archive.Keys
	limit        int64
	dir          string
	parts, notes []string
	// read stands for a format's reader.
	read func(io.Reader) ([]byte, error)
}

func newRecorder() *recorder {
	r := &recorder{limit: 64 << 20, dir: GinkgoT().TempDir(), read: io.ReadAll}
	var err error
	r.Stage, err = read.NewStage(&v1alpha1.DatasourceSpec{}, time.UTC, 1, r.dir, r.limit)
	Expect(err).NotTo(HaveOccurred())
	return r
}

func readNothing(io.Reader) ([]byte, error) { return nil, nil }

func (r *recorder) Note(_ int, name, _, text string) { r.notes = append(r.notes, name+": "+text) }

func (r *recorder) Add(_ int, parts iter.Seq2[read.Part, error]) (int64, error) {
	for part, err := range parts {
		if err != nil {
			return 0, err
		}
		content, err := r.read(part.Content)
		if err != nil {
			return 0, err
		}
		r.parts = append(r.parts, part.Name+"="+string(content))
	}
	return 0, nil
}

func (r *recorder) stream(name string, content io.Reader) ([]string, error) {
	r.parts = nil
	u := &archive.Unwrapper{Stage: r, Files: &r.files, Keys: r.keys, Limit: r.limit}
	_, err := u.AddSigned(context.Background(), 0, name, content, nil)
	Expect(os.ReadDir(r.dir)).To(BeEmpty())
	if err != nil {
		return nil, err
	}
	return r.parts, nil
}

func (r *recorder) unwrap(name, content string) ([]string, error) {
	return r.stream(name, strings.NewReader(content))
}

// expectVerified cuts a file at each step, and changes a bit there. Some bits, such as a time's, change no content.
func (r *recorder) expectVerified(name, content string, step int) {
	GinkgoHelper()
	whole, err := r.unwrap(name, content)
	Expect(err).NotTo(HaveOccurred())
	for at := len(content) - 1; at >= 0; at -= step {
		changed := []byte(content)
		changed[at] ^= 4
		r.read = io.ReadAll
		parts, failure := r.unwrap(name, string(changed))
		if failure == nil {
			Expect(contents(parts)).To(Equal(contents(whole)), "a change at %d of %d went unseen", at, len(content))
		}
		r.read = readNothing
		_, err := r.unwrap(name, string(changed))
		Expect(err == nil).To(Equal(failure == nil), "changed at %d", at)
		Expect(r.unwrap(name, content[:at])).Error().To(refuse(name), "cut at %d of %d", at, len(content))
	}
}

func contents(parts []string) (all string) {
	for _, part := range parts {
		_, content, _ := strings.Cut(part, "=")
		all += content
	}
	return all
}

func refuse(texts ...string) types.GomegaMatcher {
	all := []types.GomegaMatcher{MatchError(fault.IsPermanent, "IsPermanent")}
	for _, text := range texts {
		all = append(all, MatchError(ContainSubstring(text)))
	}
	return And(all...)
}

func rawZip(header zip.FileHeader) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	_, _ = w.CreateRaw(&header)
	_ = w.Close()
	return out.String()
}

func zipOfFolders(count int) string {
	var entries []string
	for i := range count {
		entries = append(entries, fmt.Sprintf("%060d/", i), "")
	}
	return pack.Zip(entries...)
}

var _ = Describe("unwrapping", func() {
	var r *recorder
	BeforeEach(func() { r = newRecorder() })

	DescribeTable("gives the content", func(name, content, inside string) {
		Expect(r.unwrap(name, content)).To(HaveExactElements(name + inside + "=" + rows))
	},
		Entry("bare", "a.csv", rows, ""),
		Entry("gzip", "A.CSV.GZ", pack.Gzip(rows), ""),
		Entry("gzip that the name does not show", "a.csv", pack.Gzip(rows), ""),
		Entry("such gzip around gzip", "a.csv.gz", pack.Gzip(pack.Gzip(rows)), ""),
		Entry("such gzip around a zip", "a.zip", pack.Gzip(pack.Zip("b.csv", rows)), "/b.csv"),
		Entry("several members", "a.csv.gz", pack.Gzip(rows[:10])+pack.Gzip("")+pack.Gzip(rows[10:]), ""),
		Entry("several frames", "a.csv.Zst", pack.Zstd(rows[:10])+pack.Zstd(rows[10:]), ""),
		Entry("a chain", "a.csv.zst.gz", pack.Gzip(pack.Zstd(rows)), ""),
		Entry("nested", "a.ZIP.gz", pack.Gzip(pack.Zip("b.zip", pack.Zip("c.csv.gz", pack.Gzip(rows)))), "/b.zip/c.csv.gz"),
		Entry("a name that leads upwards", "a.zip", pack.Zip("../../b.csv", rows), "/../../b.csv"),
	)

	It("reads a zip in name order, and notes what it passes over", func() {
		Expect(r.unwrap("a.zip", pack.Zip("z.csv", "3", "in/", "", `in\b.csv`, "2", "./a.csv", "1",
			"__MACOSX/in/b.csv", "x", "in/.DS_Store", "x", "~$a.xlsx", "x"))).
			To(HaveExactElements("a.zip/./a.csv=1", "a.zip/in/b.csv=2", "a.zip/z.csv=3"))
		Expect(r.notes).To(HaveExactElements(HaveSuffix("passed over: __MACOSX/in/b.csv, in/, in/.DS_Store and 1 other")))
	})

	It("passes over a link in a zip", func() {
		link := zip.FileHeader{Name: "b.csv"}
		link.SetMode(os.ModeSymlink)
		Expect(r.unwrap("a.zip", rawZip(link))).To(HaveExactElements("a.zip="))
		Expect(r.notes).To(HaveExactElements(HaveSuffix("passed over: b.csv")))
	})

	It("takes a zip with nothing in it for an empty file", func() {
		Expect(r.unwrap("a.zip", pack.Zip())).To(HaveExactElements("a.zip="))
	})

	It("gives a declared format to any name", func() {
		r.files.Format = v1alpha1.SourceCSV
		Expect(r.unwrap("a.zip", pack.Zip("DATA.gz", pack.Gzip(rows)))).To(HaveExactElements("a.zip/DATA.gz=" + rows))
	})

	DescribeTable("refuses", func(name, content, text string) {
		Expect(r.unwrap(name, content)).Error().To(refuse(name, text))
	},
		Entry("no format", "a.gz", pack.Gzip(rows), "spec.files.format"),
		Entry("an entry of no format", "a.zip", pack.Zip("a.csv", rows, "read me.pdf", ""), "a.zip/read me.pdf: its name does not tell its format"),
		Entry("gzip that the name does not show, cut short", "a.csv", pack.Gzip(rows)[:30], "cut short"),
		Entry("armor, with no key", "a.csv.asc", rows, "spec.files.decrypt"),
		Entry("a false name", "a.csv.gz", rows, "not gzip data"),
		Entry("text after the end", "a.csv.gz", pack.Gzip(rows)+rows, "damaged"),
		Entry("a password", "a.zip", rawZip(zip.FileHeader{Name: "a.csv", Flags: 1, Method: 99}), "encrypted with a password"),
		Entry("Deflate64", "a.zip", rawZip(zip.FileHeader{Name: "a.csv", Method: 9}), "method 9"),
		Entry("PGP with no key", "a.csv.PGP", rows, "spec.files.decrypt"),
		Entry("PGP with no key, in a zip", "a.zip", pack.Zip("a.csv.gpg", rows), "spec.files.decrypt"),
		Entry("too many layers", "a.csv"+strings.Repeat(".gz", 9), "", "limit of 8"),
	)

	It("limits a zip's entries, and its index before that is in memory", func() {
		Expect(r.unwrap("a.zip", zipOfFolders(archive.MaxEntries+1))).Error().To(refuse("limit of 10000 entries"))
		Expect(r.unwrap("a.zip", zipOfFolders(50_000))).Error().To(refuse("limit of 4 MiB"))
	})

	DescribeTable("notices damage, however little the reader reads", func(name, content string) { r.expectVerified(name, content, 1) },
		Entry("gzip", "a.csv.gz", pack.Gzip(rows)),
		Entry("Zstandard", "a.csv.zst", pack.Zstd(rows)),
		Entry("zip", "a.zip", pack.Zip("a.csv", rows)),
		Entry("a chain", "a.zip.gz", pack.Gzip(pack.Zip("a.csv", rows))),
	)

	It("blames damage rather than the rows that it spoils", func() {
		odd := errors.New("odd row")
		r.read = func(io.Reader) ([]byte, error) { return nil, odd }
		whole := pack.Gzip(rows)
		Expect(r.unwrap("a.csv.gz", whole)).Error().To(MatchError(odd))
		Expect(r.unwrap("a.csv.gz", whole[:len(whole)-8]+"12345678")).Error().To(refuse("damaged"))
	})

	DescribeTable("keeps the error of a download, also one that comes after the last byte", func(name, content string) {
		broken := fault.Transientf("connection lost: %w", io.ErrUnexpectedEOF)
		for _, length := range []int{0, len(content) / 2, len(content)} {
			_, err := r.stream(name, io.MultiReader(strings.NewReader(content[:length]), iotest.ErrReader(broken)))
			Expect(err).To(And(MatchError(broken), Not(Satisfy(fault.IsPermanent))))
		}
	},
		Entry("gzip", "a.csv.gz", pack.Gzip(rows)),
		Entry("Zstandard", "a.csv.zst", pack.Zstd(rows)),
		Entry("zip", "a.zip", pack.Zip("a.csv", rows)),
	)

	blank := func(size int) string { return strings.Repeat("\n", size) }
	// endless unpacks to 64 GiB, which no spec would live to read.
	endless := func(frame string) string { return strings.Repeat(frame, 1<<16) }
	DescribeTable("stops a bomb in little memory", func(name string, build func() string, text string) {
		content := build()
		r.limit, r.read = 4<<20, readNothing
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		Expect(r.unwrap(name, content)).Error().To(refuse(name, text))
		runtime.ReadMemStats(&after)
		Expect(after.TotalAlloc - before.TotalAlloc).To(BeNumerically("<", 16<<20))
	},
		Entry("gzip", "a.csv.gz", func() string { return endless(pack.Gzip(blank(1 << 20))) }, "scratchSize"),
		Entry("nested", "a.zip", func() string { return pack.Zip("a.csv.zst.gz", pack.Gzip(endless(pack.Zstd(blank(1<<20))))) }, "scratchSize"),
		Entry("gzip that the name does not show", "a.csv", func() string { return endless(pack.Gzip(blank(1 << 20))) }, "scratchSize"),
		Entry("of nothing", "a.csv.gz.gz", func() string { return strings.Repeat(pack.Gzip(strings.Repeat(pack.Gzip(""), 1<<15)), 1000) }, "scratchSize"),
		Entry("entries that each fit", "a.zip", func() string { return pack.Zip("a.csv", blank(3<<20), "b.csv", blank(3<<20)) }, "4194304 bytes"),
		Entry("a declared size", "a.zip", func() string { return rawZip(zip.FileHeader{Name: "a.csv", UncompressedSize64: 1 << 40}) }, "scratchSize"),
		Entry("a window of 2 GiB", "a.csv.zst", func() string { return "\x28\xb5\x2f\xfd\x00\xa8\x01\x00\x00" }, "limit of 32 MiB"),
		Entry("a segment of 2 GiB", "a.csv.zst", func() string { return "\x28\xb5\x2f\xfd\xa0\x00\x00\x00\x80\x01\x00\x00" }, "limit of 32 MiB"),
	)
})
