package sftp_test

import (
	"bytes"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/test/support/contract"
)

// handles is a server's limit on open files and folders.
type handles struct {
	limit          int64
	status         byte
	open, refusals atomic.Int64
}

func (h *handles) answer(request []byte) byte {
	switch request[0] {
	case requestOpen, requestOpenFolder:
		if h.open.Load() == h.limit {
			h.refusals.Add(1)
			return h.status
		}
		h.open.Add(1)
	case requestClose:
		h.open.Add(-1)
	}
	return 0
}

// workAtOnce lists, downloads and delivers as a busy worker does.
func workAtOnce(ctx context.Context, s contract.Subject, files, size int) {
	GinkgoHelper()
	for i := range files {
		s.Put(fmt.Sprint("in/", i), contract.Noise(size+i))
	}
	entries := s.Entries(ctx, "in", "")
	var group errgroup.Group
	group.SetLimit(12)
	for i := range files {
		d := contract.Delivery(fmt.Sprint(i), contract.Noise(size+i))
		group.Go(func() error { return s.Deliver(ctx, d) })
		group.Go(func() error { return s.List(ctx, "in", "", func(connector.Entry) error { return nil }) })
		group.Go(func() error {
			content, err := s.Read(ctx, entries[fmt.Sprint("in/", i)])
			if err == nil && !bytes.Equal(content, contract.Noise(size+i)) {
				return fmt.Errorf("file %d came back different", i)
			}
			return err
		})
	}
	Expect(group.Wait()).To(Succeed())
	for i := range files {
		Expect(bytes.Equal(s.Get(fmt.Sprint(i)), contract.Noise(size+i))).To(BeTrue())
	}
}

// whileReading runs a function while a download has its file open.
func whileReading(ctx context.Context, s contract.Subject, file connector.Entry, during func()) {
	GinkgoHelper()
	Expect(s.Download(ctx, file, contract.OnWrite(during))).To(Succeed())
}

var _ = Describe("a server that limits open files", func() {
	DescribeTable("is found out, and then not asked for more", func(ctx SpecContext, limit, status int) {
		h := &handles{limit: int64(limit), status: byte(status)}
		s := quirky{answer: h.answer}.open()
		workAtOnce(ctx, s, 20, 1000)
		Expect(h.refusals.Swap(0)).To(BeNumerically(">", 0))
		workAtOnce(ctx, s, 20, 1000)
		Expect(h.refusals.Load()).To(BeZero())
	}, Entry("one, with permission denied", 1, statusDenied), Entry("two, with a failure", 2, statusFailure))

	DescribeTable("refuses nothing under maxOpenFiles", func(ctx SpecContext, limit int) {
		h := &handles{limit: int64(limit), status: statusDenied}
		workAtOnce(ctx, quirky{answer: h.answer, settings: v1alpha1.SFTPConnection{MaxOpenFiles: int32(limit)}}.open(), 20, 1000)
		Expect(h.refusals.Load()).To(BeZero())
	}, Entry(nil, 1), Entry(nil, 3))

	It("and overstates sizes is still read", func(ctx SpecContext) {
		q := misstating(2*trueSize, replyNames)
		q.settings.EstimatedSizes = true
		q.answer = (&handles{limit: 1, status: statusDenied}).answer
		s := q.open()
		s.Put("a", contract.Noise(trueSize))
		Expect(s.Read(ctx, s.Entries(ctx, "", "")["a"])).To(HaveLen(trueSize))
	}, NodeTimeout(time.Minute))

	It("and never confirms a close does not hold up the next file for ever", func(ctx SpecContext) {
		var dropClose atomic.Bool
		s := quirky{
			settings: v1alpha1.SFTPConnection{MaxOpenFiles: 1}, stallTimeout: time.Second,
			edit: func(request []byte) bool { return request[0] != requestClose || !dropClose.Swap(false) },
		}.open()
		s.Put("a", []byte("abc"))
		entry := s.Entries(ctx, "", "")["a"]
		dropClose.Store(true)
		Expect(s.Read(ctx, entry)).To(BeEquivalentTo("abc"))
		Expect(s.Read(ctx, entry)).To(BeEquivalentTo("abc"))
	}, NodeTimeout(time.Minute))

	It("lets a download that waits its turn be cancelled", func(ctx SpecContext) {
		s := quirky{settings: v1alpha1.SFTPConnection{MaxOpenFiles: 1}}.open()
		s.Put("a", []byte("abc"))
		entry := s.Entries(ctx, "", "")["a"]
		whileReading(ctx, s, entry, func() {
			brief, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
			defer cancel()
			Expect(s.Read(brief, entry)).Error().To(MatchError(context.DeadlineExceeded))
		})
	})
})

var _ = It("fails for good on a forbidden file, and still opens others together", func(ctx SpecContext) {
	s := quirky{answer: func(request []byte) byte {
		if request[0] == requestOpen && bytes.Contains(request, []byte("private")) {
			return statusDenied
		}
		return 0
	}}.open()
	s.Put("private", nil)
	s.Put("a", []byte("abc"))
	entries := s.Entries(ctx, "", "")
	Expect(s.Read(ctx, entries["private"])).Error().To(permanent("reading private: permission denied"))
	whileReading(ctx, s, entries["a"], func() { Expect(s.Read(ctx, entries["a"])).To(BeEquivalentTo("abc")) })
}, NodeTimeout(time.Minute))

var _ = DescribeTable("requests for a file overlap", func(ctx SpecContext, disable bool) {
	var unanswered atomic.Int64
	var overlapped atomic.Bool
	workAtOnce(ctx, quirky{
		settings: v1alpha1.SFTPConnection{MaxOpenFiles: 1, DisablePipelining: disable},
		edit: func([]byte) bool {
			if unanswered.Add(1) > 1 {
				overlapped.Store(true)
			}
			return true
		},
		editReply: func([]byte) { unanswered.Add(-1) },
	}.open(), 2, trueSize)
	Expect(overlapped.Load()).To(Equal(!disable))
}, Entry("by default", false), Entry("never under disablePipelining", true))
