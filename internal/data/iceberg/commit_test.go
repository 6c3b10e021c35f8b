package iceberg_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
)

const hint = folder + "/metadata/version-hint.text"

// intercepting runs around the request that makes a commit.
type intercepting struct {
	connector.TableStore
	around func(create func() error) error
}

func (m intercepting) CreateIfAbsent(ctx context.Context, path string, content []byte) error {
	create := func() error { return m.TableStore.CreateIfAbsent(context.WithoutCancel(ctx), path, content) }
	if strings.HasSuffix(path, ".metadata.json") {
		return m.around(create)
	}
	return create()
}

// hinting runs before each write of the hint.
type hinting struct {
	connector.TableStore
	before func() error
}

func (h hinting) Deliver(ctx context.Context, d connector.Delivery) error {
	if d.Path == hint {
		if err := h.before(); err != nil {
			return err
		}
	}
	return h.TableStore.Deliver(ctx, d)
}

var _ = DescribeTableSubtree("A commit", func(newSite func() site) {
	var s site
	BeforeEach(func() { s = newSite() })
	through := func(around func(create func() error) error) *iceberg.Table {
		return site{TableStore: intercepting{s, around}}.open()
	}

	It("creates a table that opening did not", func() {
		Expect(s.open().State()).To(Equal(iceberg.State{Location: s.URI(folder), Owner: owner, FormatVersion: 2}))
		Expect(s.current()).To(BeZero())

		committed := s.add(idAndName, "(1, 'a'), (2, 'b')")

		Expect(committed.Notes).To(BeEmpty())
		Expect(committed.State).To(Equal(iceberg.State{
			Exists: true, Location: s.URI(folder), Owner: owner, FormatVersion: 2, Snapshot: s.current().ID, Rows: 2, LatestAt: noon,
		}))
		Expect(s.open().State()).To(Equal(committed.State))
		Expect(s.get(hint)).To(Equal("1"))
	})

	It("records its Run and last_refresh even with no rows", func() {
		t := s.open()
		columns, _ := t.Assign(idAndName)
		c := change(columns)
		c.Add = []iceberg.DataFile{must(t.Upload(ctx, parquet(columns, "SELECT 1, 'a' WHERE false"), columns))}
		c.LastRefresh, c.Result = noon.Add(time.Nanosecond), json.RawMessage(`{"rowsRead":0}`)
		must(t.Commit(ctx, c))
		must(t.Commit(ctx, change(columns)))

		result, found, err := s.open().FindRun(ctx, c.RunUID)
		Expect(err).NotTo(HaveOccurred())
		Expect(found).To(BeTrue())
		Expect(result).To(MatchJSON(c.Result))
		_, found, _ = s.open().FindRun(ctx, "another")
		Expect(found).To(BeFalse())
		Expect(s.open().State().LastRefresh).To(Equal(c.LastRefresh))
		Expect(s.current().Files).To(BeEmpty())
	})

	It("lets each of several racing writers in once, and leaves no loser's file", func() {
		const writers = 5
		var opened, done sync.WaitGroup
		conflicts := make([]int, writers)
		opened.Add(writers)
		for writer := range writers {
			done.Go(func() {
				defer GinkgoRecover()
				start := sync.OnceFunc(func() { opened.Done(); opened.Wait() })
				defer start()
				for {
					t := s.open()
					c := adding(t, idAndName, fmt.Sprintf("(%d, 'a')", writer))
					start()
					_, err := t.Commit(ctx, c)
					Expect(t.Discard(ctx)).To(Succeed())
					if !errors.Is(err, iceberg.ErrConflict) {
						Expect(err).NotTo(HaveOccurred())
						return
					}
					conflicts[writer]++
				}
			})
		}
		done.Wait()

		var ids []string
		for _, file := range s.current().Files {
			ids = append(ids, file.Stats[1].Lower)
		}
		Expect(ids).To(ConsistOf("0", "1", "2", "3", "4"))
		Expect(conflicts).To(ContainElement(0))
		Expect(conflicts).To(ContainElement(BeNumerically(">", 0)))
		Expect(s.names("data")).To(HaveLen(writers))
		Expect(s.names("metadata")).To(HaveLen(4*writers+1), "a version, a record, a list and a manifest each, and the hint")
		Expect(s.get(hint)).To(Equal("5"))
	})

	DescribeTable("recognises its own version when the response is lost", func(answer error) {
		cancellable, cancel := context.WithCancel(ctx)
		t := through(func(create func() error) error {
			Expect(create()).To(Succeed())
			cancel()
			return answer
		})
		Expect(t.Commit(cancellable, adding(t, idAndName, "(1, 'a')"))).To(HaveField("Rows", int64(1)))
		Expect(t.Discard(ctx)).To(Succeed())
		Expect(s.open().Fetch(ctx, s.current().Files, GinkgoT().TempDir())).To(HaveExactElements(BeARegularFile()))
		Expect(s.get(hint)).To(Equal("1"))
	}, Entry("to a broken connection", errors.New("connection reset")), Entry("and a repeat finds the name taken", fs.ErrExist))

	It("keeps its files while the request may yet arrive", func() {
		var late func() error
		t := through(func(create func() error) error {
			late = create
			return errors.New("timeout")
		})
		c := adding(t, idAndName, "(1, 'a')")
		_, err := t.Commit(ctx, c)
		Expect(err).To(And(MatchError(ContainSubstring("timeout")), Not(MatchError(iceberg.ErrConflict)), Not(Satisfy(fault.IsPermanent))))
		Expect(t.Discard(ctx)).To(Succeed())

		Expect(late()).To(Succeed())

		t = s.open()
		_, found, _ := t.FindRun(ctx, c.RunUID)
		Expect(found).To(BeTrue())
		Expect(t.Fetch(ctx, s.current().Files, GinkgoT().TempDir())).To(HaveExactElements(BeARegularFile()))
		Expect(t.WriteHint(ctx, c.Scratch)).To(Succeed())
		Expect(s.get(hint)).To(Equal("1"))
	})

	It("succeeds when the hint cannot be written, and the highest version is still the table", func() {
		s.add(idAndName, "(1, 'a')")
		committed := site{TableStore: hinting{s, func() error { return errors.New("disk full") }}}.add(idAndName, "(2, 'b')")
		Expect(committed.Notes).To(ConsistOf(ContainSubstring("disk full")))
		Expect(s.get(hint)).To(Equal("1"))
		Expect(s.current().Rows).To(BeEquivalentTo(2))
	})

	It("does not overwrite a later commit's hint", func() {
		overtake := sync.OnceValue(func() error { s.add(idAndName, "(2, 'b')"); return nil })
		site{TableStore: hinting{s, overtake}}.add(idAndName, "(1, 'a')")
		Expect(s.get(hint)).To(Equal("2"))
	})

	It("is refused on another Datasource's table", func() {
		s.add(idAndName, "(1, 'a')")
		_, err := iceberg.Open(ctx, s, folder, iceberg.Owner{Namespace: "depot", Name: "sales"})
		Expect(err).To(refusal("belongs to the Datasource shop/sales, not to depot/sales"))
	})

	DescribeTable("is refused on a table", func(old, edited, message string) {
		s.add(idAndName, "(1, 'a')")
		first := s.get(folder + "/metadata/v1.metadata.json")
		Expect(first).To(ContainSubstring(old))
		s.put(folder+"/metadata/v2.metadata.json", withChecksum(strings.Replace(first, old, edited, 1)))
		_, err := iceberg.Open(ctx, s, folder, owner)
		Expect(err).To(refusal(message))
	},
		Entry("of a newer format", `"daybook.format-version":"2"`, `"daybook.format-version":"3"`, "stored format 3"),
		Entry("that Daybook did not make", `"daybook.format-version"`, `"other"`, "Daybook did not make it"),
		Entry("with a type that Daybook lacks", `"long"`, `"binary"`, `given column "id" the type binary`),
		Entry("whose newest version is damaged", `{`, ``, "v2.metadata.json is damaged"),
	)

	It("does not start a new table where only the versions are gone", func() {
		s.put(hint, "7")
		_, err := iceberg.Open(ctx, s, folder, owner)
		Expect(err).To(refusal("but no v<N>.metadata.json"))
	})
}, sites)

var _ = Describe("A commit", func() {
	It("is refused on a store that ignores If-None-Match", func() {
		target := must(url.Parse(minio.Endpoint))
		// MinIO checks signed headers, so the condition is dropped by answering as such a store would.
		proxy := httputil.NewSingleHostReverseProxy(target)
		proxy.ModifyResponse = func(r *http.Response) error {
			if r.StatusCode == http.StatusPreconditionFailed {
				r.StatusCode = http.StatusOK
			}
			return nil
		}
		server := httptest.NewServer(proxy)
		DeferCleanup(server.Close)
		s := minioThrough(server.URL)
		t := s.open()

		_, err := t.Commit(ctx, adding(t, idAndName, "(1, 'a')"))

		Expect(err).To(refusal("ignores If-None-Match"))
		Expect(s.open().State().Exists).To(BeFalse())
	})

	It("moves the latest at only forwards, and not for a backfill", func() {
		s := onVolume()
		s.add(idAndName, "(1, 'a')")
		t := s.open()
		earlier, backfill, later := change(t.Columns()), change(t.Columns()), change(t.Columns())
		earlier.At, backfill.At, backfill.Backfill, later.At = noon.Add(-time.Hour), noon.Add(time.Hour), true, noon.Add(time.Minute)
		Expect(t.Commit(ctx, earlier)).To(HaveField("LatestAt", noon))
		Expect(t.Commit(ctx, backfill)).To(HaveField("LatestAt", noon))
		Expect(t.Commit(ctx, later)).To(HaveField("LatestAt", later.At))
	})

	It("follows one from a node whose clock was ahead", func() {
		s := onVolume()
		t := s.open()
		c := adding(t, idAndName, "(1, 'a')")
		c.Now = noon.AddDate(50, 0, 0)
		must(t.Commit(ctx, c))
		s.add(idAndName, "(2, 'b')")
		Expect(s.current().Rows).To(BeEquivalentTo(2))
	})

	DescribeTable("that would lose values is refused", func(damage func(*iceberg.Table, *iceberg.Change), message string) {
		s := onVolume()
		before := s.add(idAndName, "(1, 'a')")
		t := s.open()
		c := adding(t, idAndName, "(2, 'b')")
		damage(t, &c)
		_, err := t.Commit(ctx, c)
		Expect(err).To(refusal(message))
		Expect(t.Discard(ctx)).To(Succeed())
		Expect(s.open().State()).To(Equal(before.State))
		Expect(s.names("data")).To(HaveLen(1))
	},
		Entry("a new type with an old file", func(t *iceberg.Table, c *iceberg.Change) {
			*c = adding(t, schema.Columns{{Name: "id", Type: schema.Text}, idAndName[1]}, "('007', 'b')")
		}, `column "id" changes its type`),
		Entry("a new type under the old id", func(_ *iceberg.Table, c *iceberg.Change) { c.Columns[0].Type = schema.Text }, "cannot have the field id 1"),
		Entry("a file with a field too many", func(_ *iceberg.Table, c *iceberg.Change) { c.Columns = c.Columns[:1] }, "field id 2, which no column has"),
		Entry("a discarded file", func(t *iceberg.Table, _ *iceberg.Change) { Expect(t.Discard(ctx)).To(Succeed()) }, "was not uploaded"),
		Entry("the removal of a file that it lacks", func(_ *iceberg.Table, c *iceberg.Change) { c.Remove = c.Add }, "only 0 of the 1 files"),
	)
})

type counting struct {
	connector.TableStore
	downloads atomic.Int64
}

func (c *counting) Download(ctx context.Context, file connector.Entry, w io.Writer) error {
	c.downloads.Add(1)
	return c.TableStore.Download(ctx, file, w)
}
