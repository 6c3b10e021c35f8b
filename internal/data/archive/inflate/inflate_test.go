package inflate

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"

	library "github.com/klauspost/compress/flate"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// sample has rows, runs, noise, bytes so rare that their codes are long, and copies from as far back as a match reaches.
func sample(random *rand.Rand, size int) (text []byte) {
	for len(text) < size {
		switch random.IntN(40) {
		case 0:
			text = append(text, bytes.Repeat([]byte("abcdefghijklmnopq")[:1+random.IntN(17)], random.IntN(100))...)
		case 1:
			text = append(text, byte(random.IntN(256)))
		case 2:
			from := max(0, len(text)-historyBytes+random.IntN(3))
			text = append(text, text[from:min(len(text), from+random.IntN(600))]...)
		default:
			text = fmt.Appendf(text, "%d,S%03d,2026-10-17,%016x\n", len(text), random.IntN(400), random.Uint64())
		}
	}
	return text[:size]
}

// packed ends a block after each piece. A short one gets the fixed codes.
func packed(level int, pieces ...[]byte) []byte {
	var out bytes.Buffer
	w, _ := flate.NewWriter(&out, level)
	for _, piece := range pieces {
		_, _ = w.Write(piece)
		_ = w.Flush()
	}
	_ = w.Close()
	return out.Bytes()
}

func gzipped(name string, text []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	w.Name = name
	_, _ = w.Write(text)
	_ = w.Close()
	return out.Bytes()
}

func gunzip(file io.Reader) ([]byte, error) {
	r, err := NewGzipReader(file)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	return text, nil
}

// compare returns an error unless a stream unpacks as it does with the standard library, or both refuse it.
func compare(stream []byte) error {
	const most = 4 << 20
	want, refusal := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(stream)), most))
	got, err := io.ReadAll(io.LimitReader(NewReader(bytes.NewReader(stream)), most))
	if len(want) < most && ((err == nil) != (refusal == nil) || err == nil && !bytes.Equal(got, want)) {
		return fmt.Errorf("%x gives %d bytes and %v, not %d and %v", stream, len(got), err, len(want), refusal) //nolint:errorlint // Either may be nil.
	}
	return nil
}

var _ = Describe("A Deflate stream", func() {
	DescribeTable("unpacks to what was packed, however its bytes arrive", func(level int) {
		text := sample(rand.New(rand.NewPCG(1, 2)), 3*windowBytes)
		stream := packed(level, text[:20], nil, text[20:40], text[40:2*windowBytes], text[2*windowBytes:])
		for _, source := range []io.Reader{bytes.NewReader(stream), iotest.OneByteReader(bytes.NewReader(stream)), iotest.DataErrReader(bytes.NewReader(stream))} {
			got, err := io.ReadAll(NewReader(source))
			Expect(err).NotTo(HaveOccurred())
			Expect(bytes.Equal(got, text)).To(BeTrue())
		}
	}, Entry(nil, flate.NoCompression), Entry(nil, flate.HuffmanOnly), Entry(nil, flate.BestSpeed), Entry(nil, flate.BestCompression))

	It("is judged as the standard library judges it when a bit has changed", func() {
		text := sample(rand.New(rand.NewPCG(1, 2)), 400)
		stream := packed(flate.DefaultCompression, text[:30], text)
		for bit := range 8 * len(stream) {
			changed := slices.Clone(stream)
			changed[bit/8] ^= 1 << (bit % 8)
			Expect(compare(changed)).To(Succeed())
		}
	})
})

var _ = Describe("A gzip file", func() {
	text := sample(rand.New(rand.NewPCG(1, 2)), 300)
	first := gzipped("a.csv", text)
	file := slices.Concat(first, gzipped("b.csv", text))

	It("gives all of its members", func() {
		Expect(gunzip(bytes.NewReader(slices.Concat(gzipped("", nil), file)))).To(Equal(slices.Concat(text, text)))
	})

	It("is refused when it is cut within a member, and passes on its source's error", func() {
		broken := errors.New("broken")
		for end := len("\x1f\x8b\x08\x08....\x00\xffa.csv\x00"); end < len(file); end++ {
			Expect(gunzip(io.MultiReader(bytes.NewReader(file[:end]), iotest.ErrReader(broken)))).Error().To(MatchError(broken), "at %d", end)
			if end != len(first) {
				Expect(gunzip(bytes.NewReader(file[:end]))).Error().To(MatchError(io.ErrUnexpectedEOF), "at %d", end)
			}
		}
	})

	DescribeTable("is refused with", func(change func(file []byte) []byte, want string) {
		Expect(gunzip(bytes.NewReader(change(slices.Clone(file))))).Error().To(MatchError(ContainSubstring(want)))
	},
		Entry("a wrong checksum", func(file []byte) []byte { file[len(first)-8]++; return file }, "checksum"),
		Entry("a wrong size", func(file []byte) []byte { file[len(file)-4]++; return file }, "checksum"),
		Entry("other data after it", func(file []byte) []byte { return append(file, "id,name\n1,Ada\n"...) }, "header"),
	)
})

// FuzzInflate compares any stream with the standard library's result.
func FuzzInflate(f *testing.F) {
	text := sample(rand.New(rand.NewPCG(1, 2)), 600)
	for level := flate.HuffmanOnly; level <= flate.BestSpeed; level++ {
		f.Add(packed(level, text[:30], text))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		if err := compare(stream); err != nil {
			t.Fatal(err)
		}
	})
}

func BenchmarkInflate(b *testing.B) {
	text := sample(rand.New(rand.NewPCG(1, 2)), 4<<20)
	stream := packed(flate.DefaultCompression, text)
	for name, open := range map[string]func(io.Reader) io.ReadCloser{"own": NewReader, "klauspost": library.NewReader} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, err := io.Copy(io.Discard, open(bytes.NewReader(stream))); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
