package upsert_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/upsert"
	"daybook.dev/daybook/internal/data/schema"
)

func TestUpsert(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Upsert")
}

var _ = Describe("Keys", func() {
	ctx := context.Background()
	columns := schema.Columns{{ID: 1, Name: "id", Type: schema.Integer}, {ID: 2, Name: "v", Type: schema.Text}}
	key, view := columns[:1], duckdb.PlainView(columns)
	var db *duckdb.Engine
	BeforeEach(func() {
		var err error
		db, err = duckdb.Open(ctx, duckdb.Options{Dir: GinkgoT().TempDir()})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(db.Close)
	})
	files := func(lists ...string) (paths []string) {
		for _, list := range lists {
			path, rows := db.NewPath("data"), duckdb.Relation{SQL: "SELECT id::BIGINT AS id, v FROM (VALUES " + list + ") AS t(id, v)"}
			Expect(db.CopyTo(ctx, rows, path, "FORMAT parquet, FIELD_IDS {id: 1, v: 2}")).Error().NotTo(HaveOccurred())
			paths = append(paths, path)
		}
		return paths
	}
	keysOf := func(paths []string) upsert.Keys {
		keys, err := upsert.KeysOfRows(ctx, db, paths, key)
		Expect(err).NotTo(HaveOccurred())
		return keys
	}
	rest := func(dropped upsert.Dropped, file int) (values string) {
		rewritten, err := dropped.Rewrite(ctx, file)
		Expect(err).NotTo(HaveOccurred())
		Expect(db.Stream(ctx, duckdb.Scan([]string{rewritten.Path}, columns), func(row duckdb.Row) error {
			values += string(row[1])
			return nil
		})).To(Succeed())
		return values
	}

	It("replace the stored rows that have one, null too, and keep the others in order", func() {
		stored := files("(3, 'a'), (1, 'b'), (NULL, 'c'), (2, 'd'), (1, 'e')", "(4, 'f')")
		dropped, err := keysOf(files("(1, 'x'), (NULL, 'y'), (9, 'z')")).FindReplaced(ctx, view, stored, upsert.Keys{})
		Expect(err).NotTo(HaveOccurred())
		Expect(dropped.Counts).To(Equal([]int64{3, 0}))
		Expect(rest(dropped, 0)).To(Equal("ad"))
		Expect(dropped.CountByKey(ctx, [][]string{{"9", "1", "4"}}, key)).To(Equal([]int64{0, 2, 1}))
	})

	It("that repeat are counted, and leave their last row", func() {
		paths := files("(7, 'a'), (2, 'b'), (5, 'c'), (2, 'd')", "(7, 'e')")
		keys := keysOf(paths)
		count, example, err := keys.Repeated(ctx)
		Expect(err).NotTo(HaveOccurred())
		Expect(count).To(BeEquivalentTo(2))
		Expect(example).To(Equal("id=2"))
		dropped, err := keys.FindSuperseded(ctx, view, paths)
		Expect(err).NotTo(HaveOccurred())
		Expect(rest(dropped, 0) + rest(dropped, 1)).To(Equal("cde"))
	})

	It("that are long texts keep every file that may hold one", func() {
		long := strings.Repeat("é", 300)
		keys, err := upsert.KeysOfValues(ctx, db, [][]string{{long + "m"}}, columns[1:])
		Expect(err).NotTo(HaveOccurred())
		bounds := [][2]string{{long + "a", long + "z"}, {"é", "ê"}, {"a", "é"}}
		Expect(keys.MayHold(ctx, len(bounds), func(file int, _ schema.Column) duckdb.Bounds {
			return duckdb.Bounds{MayHoldValue: true, Bounded: true, Lower: bounds[file][0], Upper: bounds[file][1]}
		})).To(Equal([]bool{true, true, false}))
	})

	It("of any length match only themselves, also as values and when narrowed", func() {
		prefix := strings.Repeat("é", 256)
		long := prefix + strings.Repeat("x", 100)
		digest := fmt.Sprintf("%s%x", prefix, sha256.Sum256([]byte(long)))
		stored := files(fmt.Sprintf("(1, '%s'), (2, '%[1]sy'), (3, '%s'), (4, '%s'), (5, NULL)", long, digest, prefix))
		values := [][]string{{long, prefix + "z"}}
		keys, err := upsert.KeysOfValues(ctx, db, values, columns[1:])
		Expect(err).NotTo(HaveOccurred())
		dropped, err := keys.FindReplaced(ctx, view, stored, upsert.Keys{})
		Expect(err).NotTo(HaveOccurred())
		Expect(rest(dropped, 0)).To(Equal(long + "y" + digest + prefix))
		Expect(dropped.CountByKey(ctx, values, columns[1:])).To(Equal([]int64{1, 0}))

		narrowing := upsert.Narrowing{Columns: key, Values: [][]string{{"1", "1"}}, FileOnly: []bool{false, false}}
		narrowed, held, err := keys.Narrowed(ctx, view, stored, values, narrowing)
		Expect(err).NotTo(HaveOccurred())
		Expect(held).To(Equal([]int64{1, 0}))
		Expect(narrowed.FindReplaced(ctx, view, stored, upsert.Keys{})).To(HaveField("Counts", []int64{1}))
	})

	It("rule out the files whose bounds hold none of them", func() {
		keys, err := upsert.KeysOfValues(ctx, db, [][]string{{"5", "20"}}, key)
		Expect(err).NotTo(HaveOccurred())
		bounds := []duckdb.Bounds{
			{MayHoldValue: true, Bounded: true, Lower: "6", Upper: "19"}, {MayHoldValue: true, Bounded: true, Lower: "9", Upper: "20"},
			{MayHoldValue: true}, {MayHoldNull: true},
		}
		Expect(keys.MayHold(ctx, len(bounds), func(file int, _ schema.Column) duckdb.Bounds { return bounds[file] })).
			To(Equal([]bool{false, true, true, false}))
	})
})
