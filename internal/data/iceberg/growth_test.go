package iceberg_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/data/schema"
)

const fiveMinutes = 5 * time.Minute

func versionFile(n int) string { return fmt.Sprintf("%s/metadata/v%d.metadata.json", folder, n) }

// tick commits that many times, each after a pause.
func (a aging) tick(commits int, pause time.Duration) {
	GinkgoHelper()
	for range commits {
		a.wait(pause)
		a.touch()
	}
}

func (s site) ending(suffix string) []string {
	return slices.DeleteFunc(s.names("metadata"), func(name string) bool { return !strings.HasSuffix(name, suffix) })
}

func (s site) bytesOf(suffix string) (size int64) {
	for _, name := range s.ending(suffix) {
		size += must(s.Stat(ctx, name)).Size
	}
	return size
}

// knowing returns a change that has a fingerprint and a size for each of so many source files.
func (a aging) knowing(t *iceberg.Table, files int) iceberg.Change {
	columns, _ := t.Assign(idAndName)
	c, sizes := a.timed(change(columns)), map[string]int{}
	for i := range files {
		sum := sha256.Sum256(fmt.Append(nil, i))
		c.Sources.Each, sizes[fmt.Sprintf("%x", sum[16:24])] = append(c.Sources.Each, sum[:16]...), i
	}
	c.Memory = must(json.Marshal(sizes))
	return c
}

func (a aging) learn(files int) iceberg.Change {
	GinkgoHelper()
	a.wait(fiveMinutes)
	t := a.open()
	c := a.knowing(t, files)
	a.commit(t, c)
	return c
}

var _ = Describe("A table's metadata", func() {
	It("grows no faster than its commits, while the source files pile up", func() {
		a := agingAt(onVolume())
		t := a.open()
		local := parquet(a.knowing(t, 0).Columns, "VALUES (1, 'a')")
		var sizes []int64
		for n := 1; n <= 60; n++ {
			a.wait(fiveMinutes)
			c := a.knowing(t, 10*n)
			c.Add = []iceberg.DataFile{must(t.Upload(ctx, local, c.Columns))}
			if a.commit(t, c); n%20 == 0 {
				sizes = append(sizes, a.bytesOf(""))
			}
		}
		Expect(sizes[2] - sizes[1]).To(BeNumerically("<", 1.1*float64(sizes[1]-sizes[0])))
		Expect(sizes[2] / 60).To(BeNumerically("<", 22<<10))
	})
})

var _ = Describe("An old version", func() {
	var a aging
	var first iceberg.Committed
	read := schema.Columns{{Name: "id", Type: schema.Integer, Reading: "comma"}}
	BeforeEach(func() {
		a = agingAt(onVolume())
		t := a.open()
		c := a.timed(adding(t, read, "(1)"))
		c.LastRefresh = noon.Add(time.Hour)
		a.commit(t, c)
		first = a.touch()
	})

	It("goes once ten are newer, and its snapshot stays", func() {
		a.tick(11, fiveMinutes)
		kept := []string{versionFile(13)}
		for logged := range must(a.open().Newest(ctx)).PreviousFiles() {
			kept = append(kept, path.Join(folder, "metadata", path.Base(logged.MetadataFile)))
		}
		Expect(a.ending(".metadata.json")).To(And(HaveLen(10), ConsistOf(kept)))
		Expect(a.read(first.Snapshot)).To(Succeed())

		By("letting that expire on time, by the store's clock too")
		t := a.open()
		c := a.timed(change(t.Columns()))
		c.Now = c.Now.Add(retention)
		a.commit(t, c)
		Expect(a.read(first.Snapshot)).To(Succeed())
		a.tick(1, retention-9*fiveMinutes)
		Expect(a.read(first.Snapshot)).To(refusal("spec.table.retention"))
		Expect(a.open().Lineage()[0].Sequence).To(BeEquivalentTo(3))
	})

	It("stays for ten minutes after it was replaced", func() {
		a.tick(12, time.Second)
		a.tick(1, 9*time.Minute)
		Expect(a.ending(".metadata.json")).To(HaveLen(15))
		a.tick(1, time.Minute)
		Expect(a.ending(".metadata.json")).To(HaveLen(10))
	})

	It("is not needed for a rollback, nor is what a slow writer left under its name", func() {
		a.wait(fiveMinutes)
		t := a.open()
		c := a.timed(adding(t, schema.Columns{{Name: "id", Type: schema.Integer, Reading: "point"}, idAndName[1]}, "(2, 'b')"))
		c.At, c.LastRefresh = noon.Add(day), noon.Add(day)
		a.commit(t, c)
		a.tick(10, fiveMinutes)
		Expect(a.all()).NotTo(ContainElement(versionFile(2)))
		a.put(versionFile(2), strings.ReplaceAll(a.get(versionFile(13)), first.Snapshot, "7"))
		a.put(versionFile(2), withChecksum(a.get(versionFile(2))))

		t = a.open()
		c = a.timed(must(t.Restoring(ctx, first.Snapshot)))
		c.Scratch = GinkgoT().TempDir()
		Expect(t.Commit(ctx, c)).To(And(HaveField("Rows", int64(1)), HaveField("LastRefresh", noon.Add(time.Hour)), HaveField("LatestAt", noon)))
		Expect(a.open().Columns()).To(ConsistOf(HaveField("Reading", "comma")))

		By("refusing to guess once the record is lost as well")
		Expect(a.Remove(ctx, slices.Sorted(slices.Values(a.ending("-record.json")))[1])).To(Succeed())
		Expect(a.recovering(iceberg.Recovery{WithoutMemory: true}).Restoring(ctx, first.Snapshot)).Error().To(refusal("choose another time"))
	})

	It("stays as long as its snapshot if an earlier release wrote it", func() {
		a = agingAt(fixture("format1"))
		earlier := a.open()
		a.tick(13, fiveMinutes)
		Expect(a.ending(".metadata.json")).To(HaveLen(len(earlier.Lineage()) + 10))
		Expect(a.open().Restoring(ctx, earlier.State().Snapshot)).To(HaveField("Columns", earlier.Columns()))
	})

	It("leaves its number to no slow writer, and no hint", func() {
		slow := a.open()
		a.tick(11, fiveMinutes)
		Expect(a.all()).NotTo(ContainElement(versionFile(3)))
		Expect(slow.Commit(ctx, a.timed(adding(slow, read, "(2)")))).Error().To(MatchError(iceberg.ErrConflict))
		Expect(a.all()).NotTo(ContainElement(versionFile(3)))
		Expect(slow.WriteHint(ctx, GinkgoT().TempDir())).To(Succeed())
		Expect(a.get(hint)).To(Equal("13"))
		Expect(a.current().Rows).To(BeEquivalentTo(1))
	})

	It("is still a commit to a writer that hears late, and finds another's file under its name", func() {
		t := site{TableStore: intercepting{a, func(create func() error) error {
			Expect(create()).To(Succeed())
			a.tick(10, fiveMinutes)
			Expect(a.CreateIfAbsent(ctx, versionFile(3), []byte("{}"))).To(Succeed())
			return errors.Join(errors.New("no answer"), fs.ErrExist)
		}}}.open()
		must(t.Commit(ctx, a.timed(adding(t, read, "(2)"))))
		Expect(t.Discard(ctx)).To(Succeed())
		Expect(a.read("")).To(Succeed())
		Expect(a.current().Rows).To(BeEquivalentTo(2))
	})

	It("may go while a reader opens it", func() {
		Expect(a.Remove(ctx, hint)).To(Succeed()) // Which would lead the reader on.
		racing := &interleaving{TableStore: a, afterList: sync.OnceFunc(func() { a.tick(11, fiveMinutes) })}
		Expect(site{TableStore: racing}.open().Lineage()).To(HaveLen(13))
	})

	It("is left to fall back on when the newest is damaged", func() {
		a.tick(11, fiveMinutes)
		a.put(versionFile(13), "{}")
		t := a.recovering(iceberg.Recovery{WithoutNewest: true})
		a.commit(t, a.timed(replacing(t, true)))
		Expect(a.open().Lineage()).To(HaveLen(13))
		Expect(a.read(first.Snapshot)).To(Succeed())
	})
})

var _ = Describe("A record of many source files", func() {
	var a aging
	BeforeEach(func() { a = agingAt(onVolume()) })
	expectKnown := func(c iceberg.Change) {
		GinkgoHelper()
		Expect(a.open().Sources(ctx)).To(Equal(c.Sources))
		Expect(a.open().Memory(ctx)).To(Equal(c.Memory))
	}

	DescribeTable("stores little more than what has changed", func(files int) {
		a.learn(files)
		whole := a.bytesOf("-record.json")
		a.learn(files + 1)
		expectKnown(a.learn(files + 2))
		Expect(a.bytesOf("-record.json") - whole).To(BeNumerically("<", whole/10))
	}, Entry(nil, 300), Entry(nil, 30_000))

	It("gives back each commit's values, whatever came before", func() {
		var changes []iceberg.Change
		for _, files := range []int{0, 200, 201, 400, 150, 3, 900, 901, 500} {
			changes = append(changes, a.learn(files))
			expectKnown(changes[len(changes)-1])
		}
		t := a.open()
		for i, commit := range t.Lineage() {
			Expect(t.Restoring(ctx, commit.Snapshot)).To(HaveField("Memory", changes[i].Memory))
		}
	})

	It("keeps its base after that has expired", func() {
		a.learn(300)
		a.learn(301)
		var last iceberg.Change
		for range 3 {
			a.wait(8 * day)
			last = a.learn(302)
		}
		expectKnown(last)

		By("also when only its sources are still in use")
		for range 3 {
			a.wait(8 * day)
			t := a.open()
			c := a.timed(change(t.Columns()))
			c.KeepSources = true
			a.commit(t, c)
		}
		Expect(a.open().Sources(ctx)).To(Equal(last.Sources))
	})

	It("is damaged with its base, and the next does without that", func() {
		a.learn(300)
		base := a.ending("-record.json")[0]
		a.learn(301)
		a.put(base, flipped(a.get(base), 8000))
		Expect(a.open().Memory(ctx)).Error().To(And(damageOf(base), refusal("force")))
		Expect(a.open().Sources(ctx)).To(BeZero())
		expectKnown(a.learn(302))
	})
})
