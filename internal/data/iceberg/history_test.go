package iceberg_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/test/support/readers"
)

// merging returns a change that also merges some files into one, which has the given rows.
func merging(t *iceberg.Table, c iceberg.Change, group []iceberg.DataFile, values string) iceberg.Change {
	GinkgoHelper()
	Expect(c.Merge(group, must(t.UploadInPlaceOf(ctx, group[0], parquet(c.Columns, "VALUES "+values), c.Columns)))).To(Succeed())
	return c
}

// operations returns each snapshot as "append +1 -0", with the rows that its manifests add and delete.
func (s site) operations() (all []string) {
	GinkgoHelper()
	for _, snapshot := range s.outside(readers.Request{History: true}).History {
		all = append(all, fmt.Sprintf("%s +%d -%d", snapshot.Operation, snapshot.Added, snapshot.Deleted))
	}
	return all
}

// firstIDs returns the least id of each file, in the table's order.
func (s site) firstIDs() (ids []string) {
	for _, file := range s.current().Files {
		ids = append(ids, file.Stats[1].Lower)
	}
	return ids
}

var _ = Describe("A commit that merges files", func() {
	var a aging
	var first, second iceberg.Committed
	BeforeEach(func() {
		a = agingAt(onVolume())
		first, second = a.add(idAndName, "(1, 'a')"), a.add(idAndName, "(2, 'b')")
	})
	appendAndMerge := func(t *iceberg.Table) iceberg.Change {
		return a.timed(merging(t, adding(t, idAndName, "(3, 'c')"), a.current().Files, "(1, 'a'), (2, 'b')"))
	}
	ids := func(history iceberg.History, err error) (ids []string) {
		for _, revision := range must(history, err).Revisions {
			ids = append(ids, revision.Snapshot)
		}
		return ids
	}

	It("is an append and a replace to other readers, and one commit to Daybook", func() {
		t, before := a.open(), a.all()
		c := appendAndMerge(t)
		c.Result, c.Entries = json.RawMessage(`3`), []book.Entry{{Kind: book.Loaded, Name: "3.csv"}}
		third := must(t.Commit(ctx, c))
		Expect(t.Discard(ctx)).To(Succeed())
		Expect(a.all()).To(HaveLen(len(before)+8), "a version and a record, and for each snapshot a data file, a manifest and a list")
		fourth := a.add(idAndName, "(4, 'd')")

		read := a.outside(readers.Request{History: true})
		Expect(lines(read)).To(ConsistOf("1|a", "2|b", "3|c", "4|d"))
		Expect(a.operations()).To(Equal([]string{"append +1 -0", "append +1 -0", "append +1 -0", "replace +2 -2", "append +1 -0"}))
		Expect(lines(a.outside(readers.Request{Snapshot: read.History[2].ID}))).To(ConsistOf("1|a", "2|b", "3|c"))
		Expect(a.firstIDs()).To(Equal([]string{"1", "3", "4"}))

		t = a.open()
		Expect(t.Lineage()).To(Equal([]book.Commit{
			{Snapshot: first.Snapshot, Sequence: 1}, {Snapshot: second.Snapshot, Sequence: 2},
			{Snapshot: third.Snapshot, Sequence: 3}, {Snapshot: fourth.Snapshot, Sequence: 4},
		}))
		Expect(ids(t.History(third.Snapshot))).To(Equal([]string{first.Snapshot, second.Snapshot, third.Snapshot}))
		entries, _, err := t.Entries(ctx, t.Lineage()[2])
		Expect(entries, err).To(ConsistOf(HaveField("Name", "3.csv")))
		result, _, err := t.FindRun(ctx, c.RunUID)
		Expect(result, err).To(MatchJSON(`3`))
	})

	It("can take in a file that it has just rewritten", func() {
		a.add(idAndName, "(3, 'c'), (4, 'd')")
		t, files := a.open(), a.current().Files
		c := adding(t, idAndName, "(4, 'again')")
		rest := must(t.UploadInPlaceOf(ctx, files[2], parquet(c.Columns, "VALUES (3, 'c')"), c.Columns))
		c.Add, c.Remove = append(c.Add, rest), files[2:]
		must(t.Commit(ctx, merging(t, c, []iceberg.DataFile{files[1], rest}, "(2, 'b'), (3, 'c')")))
		Expect(t.Discard(ctx)).To(Succeed())

		history := a.outside(readers.Request{History: true}).History
		Expect(history[3:]).To(HaveExactElements(HaveField("Operation", "overwrite"), HaveField("Operation", "replace")))
		for _, snapshot := range history[3:] {
			Expect(lines(a.outside(readers.Request{Snapshot: snapshot.ID}))).To(ConsistOf("1|a", "2|b", "3|c", "4|again"))
		}
		Expect(a.firstIDs()).To(Equal([]string{"1", "2", "4"}))
	})

	It("is only a replace if it changes no row", func() {
		t := a.open()
		must(t.Commit(ctx, merging(t, change(t.Columns()), a.current().Files, "(1, 'a'), (2, 'b')")))
		Expect(a.operations()[2:]).To(Equal([]string{"replace +2 -2"}))
	})

	It("leaves nothing when it loses a race, and stands when only its answer is lost", func() {
		t, before := a.open(), a.all()
		c := appendAndMerge(t)
		a.touch()
		Expect(t.Commit(ctx, c)).Error().To(MatchError(iceberg.ErrConflict))
		Expect(t.Discard(ctx)).To(Succeed())
		Expect(a.all()).To(HaveLen(len(before)+3), "the winner's version, record and list")

		t = site{TableStore: intercepting{a, func(create func() error) error { return errors.Join(create(), errors.New("no answer")) }}}.open()
		must(t.Commit(ctx, appendAndMerge(t)))
		Expect(t.Discard(ctx)).To(Succeed())
		for _, commit := range t.Lineage() {
			Expect(a.read(commit.Snapshot)).To(Succeed())
		}
		Expect(a.firstIDs()).To(Equal([]string{"1", "3"}))
	})

	It("can be gone back to, past and before", func() {
		t := a.open()
		c := appendAndMerge(t)
		c.LastRefresh = noon.Add(3 * time.Hour)
		commits := []string{first.Snapshot, second.Snapshot, must(t.Commit(ctx, c)).Snapshot}
		c = adding(t, idAndName, "(4, 'd')")
		c.LastRefresh = noon.Add(4 * time.Hour)
		commits = append(commits, must(t.Commit(ctx, c)).Snapshot)
		a.add(idAndName, "(5, 'e')")

		for _, back := range []struct {
			commits     int
			lastRefresh time.Time
			files       []string
		}{{4, noon.Add(4 * time.Hour), []string{"1", "3", "4"}}, {3, noon.Add(3 * time.Hour), []string{"1", "3"}}, {2, time.Time{}, []string{"1", "2"}}} {
			t = a.open()
			c = must(t.Restoring(ctx, commits[back.commits-1]))
			c.Now, c.Scratch = noon, GinkgoT().TempDir()
			restored := must(t.Commit(ctx, c))
			Expect(restored.LastRefresh).To(Equal(back.lastRefresh))
			Expect(a.firstIDs()).To(Equal(back.files))
			Expect(ids(t.History(""))).To(Equal(append(slices.Clone(commits[:back.commits]), restored.Snapshot)))
		}
	})

	It("lets each snapshot expire on time, however many such commits came before", func() {
		values, last, replaced := "(1, 'a'), (2, 'b')", second.Snapshot, map[string]time.Time{}
		for id := 3; id < 15; id++ {
			a.wait(50 * time.Hour)
			t, row := a.open(), fmt.Sprintf("(%d, 'a')", id)
			replaced[last] = a.clock.now
			last = a.commit(t, a.timed(merging(t, adding(t, idAndName, row), a.current().Files, values))).Snapshot
			values += ", " + row
			for snapshot, at := range replaced {
				if a.clock.now.Sub(at) > retention {
					Expect(a.read(snapshot)).To(refusal("spec.table.retention"))
					continue
				}
				Expect(a.read(snapshot)).To(Succeed())
				Expect(t.Restoring(ctx, snapshot)).Error().NotTo(HaveOccurred())
			}
		}
		Expect(a.operations()).To(HaveLen(9), "four whole commits, and the replace of the one before")
		Expect(a.names("data")).To(HaveLen(10))
		Expect(a.all()).NotTo(ContainElement(HaveSuffix("/v5.metadata.json")))

		newest := must(a.open().Newest(ctx))
		Expect(slices.Collect(newest.PreviousFiles())).To(HaveLen(4), "the earlier versions that have not expired")
		for version, isRetained := range map[int]bool{9: false, 10: true, 13: true, 15: false} {
			Expect(newest.Retains(fmt.Sprintf("v%d.metadata.json", version))).To(Equal(isRetained), "version %d", version)
		}
	})
})
