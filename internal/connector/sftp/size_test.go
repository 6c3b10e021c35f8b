package sftp_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/test/support/contract"
)

const trueSize = 2<<20 + 300_007

// misstating reports listed in place of trueSize in some kinds of reply.
func misstating(listed uint64, kinds ...byte) quirky {
	return quirky{editReply: func(reply []byte) {
		if slices.Contains(kinds, reply[0]) {
			copy(reply, bytes.ReplaceAll(reply, binary.BigEndian.AppendUint64(nil, trueSize), binary.BigEndian.AppendUint64(nil, listed)))
		}
	}}
}

var _ = DescribeTableSubtree("a server that misstates a size", func(server func(listed uint64) quirky) {
	DescribeTable("is read to the end", func(ctx SpecContext, listed int) {
		q := server(uint64(listed))
		q.settings.EstimatedSizes = listed > trueSize
		s := q.open()
		s.Put("a", contract.Noise(trueSize))
		entry := s.Entries(ctx, "", "")["a"]
		Expect(entry.Size).To(BeEquivalentTo(listed))
		content, err := s.Read(ctx, entry)
		Expect(err).NotTo(HaveOccurred())
		Expect(bytes.Equal(content, contract.Noise(trueSize))).To(BeTrue(), "%d bytes came", len(content))
	},
		Entry("as nothing", 0), Entry("by half", trueSize/2), Entry("by a byte", trueSize-1),
		Entry("as a byte more", trueSize+1), Entry("as far more", 50*trueSize),
	)

	DescribeTable("does not hide a file that", func(ctx SpecContext, size int, later time.Duration) {
		for _, listed := range []uint64{10, 2 * trueSize} {
			q := server(listed)
			q.settings.EstimatedSizes = listed > trueSize
			s := q.open()
			s.Put("a", contract.Noise(trueSize))
			entry := s.Entries(ctx, "", "")["a"]
			change := sync.OnceFunc(func() {
				Expect(os.Truncate(filepath.Join(s.Dir, "a"), int64(size))).To(Succeed())
				Expect(os.Chtimes(filepath.Join(s.Dir, "a"), time.Time{}, entry.ModTime.Add(later))).To(Succeed())
			})
			Expect(s.Download(ctx, entry, contract.OnWrite(change))).To(MatchError(connector.ErrChanged), "listed as %d", listed)
		}
	},
		Entry("grows within the second", trueSize+1, time.Duration(0)),
		Entry("shrinks within the second", trueSize-1, time.Duration(0)),
		Entry("is written again, with the same size in the listing", trueSize, time.Second),
	)
},
	Entry("in every reply", func(listed uint64) quirky { return misstating(listed, replyNames, replyAttributes) }),
	Entry("in its listings", func(listed uint64) quirky { return misstating(listed, replyNames) }),
	Entry("and denies fstat", func(listed uint64) quirky {
		q := misstating(listed, replyNames)
		q.deny = ",fstat"
		return q
	}),
)

var _ = It("lists a folder only once more, however many of its sizes are understated", func(ctx SpecContext) {
	var listings atomic.Int64
	q := misstating(0, replyNames)
	q.edit = func(request []byte) bool {
		if request[0] == requestOpenFolder {
			listings.Add(1)
		}
		return true
	}
	s := q.open()
	for _, name := range []string{"a", "b", "c"} {
		s.Put(name, contract.Noise(trueSize))
	}
	for _, entry := range s.Entries(ctx, "", "") {
		Expect(s.Read(ctx, entry)).To(HaveLen(trueSize))
	}
	Expect(listings.Load()).To(BeEquivalentTo(2))
})

// withoutTimes gives the epoch in place of longAgo in some kinds of reply, which is how a time that is left out arrives.
func withoutTimes(q quirky, kinds ...byte) quirky {
	editSizes := q.editReply
	q.editReply = func(reply []byte) {
		if editSizes(reply); slices.Contains(kinds, reply[0]) {
			copy(reply, bytes.ReplaceAll(reply, binary.BigEndian.AppendUint32(nil, uint32(longAgo.Unix())), make([]byte, 4)))
		}
	}
	return q
}

var longAgo = time.Unix(1_234_567_890, 0)

func putOld(s contract.Subject, content []byte) {
	s.Put("a", content)
	Expect(os.Chtimes(filepath.Join(s.Dir, "a"), longAgo, longAgo)).To(Succeed())
}

var _ = Describe("a file", func() {
	DescribeTable("is read, with no more downloads than it takes, if", func(ctx SpecContext, q quirky, downloads int) {
		var starts atomic.Int64
		q.edit = func(request []byte) bool {
			if request[0] == requestRead && offsetOf(request) == 0 {
				starts.Add(1)
			}
			return true
		}
		q.settings.EstimatedSizes = true
		s := q.open()
		putOld(s, contract.Noise(trueSize))
		content, err := s.Read(ctx, s.Entries(ctx, "", "")["a"])
		Expect(err).NotTo(HaveOccurred())
		Expect(bytes.Equal(content, contract.Noise(trueSize))).To(BeTrue())
		Expect(starts.Load()).To(BeEquivalentTo(downloads))
	},
		Entry("its size is exact", quirky{}, 1),
		Entry("it has no size", misstating(0, replyNames, replyAttributes), 1),
		Entry("it has no size once it is open", misstating(0, replyAttributes), 1),
		Entry("its listing has no time", withoutTimes(misstating(0), replyNames), 1),
		Entry("its size is estimated once it is open", misstating(2*trueSize, replyAttributes), 2),
		Entry("its listing has no size and no time", withoutTimes(misstating(0, replyNames), replyNames), 2),
	)

	It("with no size and no time is refused if it is written while it is read", func(ctx SpecContext) {
		s := withoutTimes(misstating(0, replyNames, replyAttributes), replyNames, replyAttributes).open()
		putOld(s, contract.Noise(trueSize))
		rewrite := sync.OnceFunc(func() { putOld(s, bytes.Repeat([]byte("x"), trueSize)) })
		Expect(s.Download(ctx, s.Entries(ctx, "", "")["a"], contract.OnWrite(rewrite))).To(MatchError(connector.ErrChanged))
	})

	DescribeTable("is refused by default if the server always ends it before the size", func(ctx SpecContext, q quirky) {
		q.answer = func(request []byte) byte {
			if request[0] == requestRead && offsetOf(request) >= 1<<20 {
				return statusEnd
			}
			if length := request[len(request)-4:]; request[0] == requestRead {
				binary.BigEndian.PutUint32(length, min(binary.BigEndian.Uint32(length), uint32(1<<20-offsetOf(request))))
			}
			return 0
		}
		s := q.open()
		s.Put("a", contract.Noise(trueSize))
		Expect(s.Read(ctx, s.Entries(ctx, "", "")["a"])).Error().To(And(transient("1048576 of its 2397159 bytes"), transient("estimatedSizes")))
	},
		Entry("that it states everywhere", quirky{}),
		Entry("that it lists, and denies fstat", quirky{deny: ",fstat"}),
		Entry("that only its listing has", misstating(1<<20, replyAttributes)),
		Entry("that only the open file has", misstating(0, replyNames)),
	)

	It("is refused under estimatedSizes if the server ends one download early", func(ctx SpecContext) {
		opens := 0
		s := quirky{settings: v1alpha1.SFTPConnection{EstimatedSizes: true}, answer: func(request []byte) byte {
			if request[0] == requestOpen {
				opens++
			}
			if request[0] == requestRead && opens == 1 && offsetOf(request) >= 1<<20 {
				return statusEnd
			}
			return 0
		}}.open()
		s.Put("a", contract.Noise(trueSize))
		Expect(s.Read(ctx, s.Entries(ctx, "", "")["a"])).Error().To(MatchError(connector.ErrChanged))
	})

	DescribeTable("is delivered to a server that misstates sizes", func(ctx SpecContext, stated int) {
		s := misstating(uint64(stated), replyAttributes).open()
		Expect(s.Deliver(ctx, contract.Delivery("a", contract.Noise(trueSize)))).To(Succeed())
		Expect(s.Get("a")).To(HaveLen(trueSize))
	}, Entry(nil, 0), Entry(nil, 2*trueSize))

	It("does not get its name if the server holds only part of it", func(ctx SpecContext) {
		d := contract.Delivery("a", []byte("abc"))
		var hidden atomic.Value
		s := quirky{edit: func(request []byte) bool {
			if request[0] == requestClose {
				_ = os.Truncate(hidden.Load().(string), 2)
			}
			return true
		}}.open()
		hidden.Store(filepath.Join(s.Dir, d.HiddenPath()))
		Expect(s.Deliver(ctx, d)).To(transient("holds 2 of the 3 bytes"))
		Expect(filepath.Join(s.Dir, "a")).NotTo(BeAnExistingFile())
	})
})

func offsetOf(read []byte) uint64 { return binary.BigEndian.Uint64(read[len(read)-12:]) }
