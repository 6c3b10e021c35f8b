package iceberg_test

import (
	"encoding/json"
	"fmt"
	"time"

	icetable "github.com/apache/iceberg-go/table"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/data/schema"
)

var _ = Describe("A metadata file", func() {
	versionPath := func(n int) string { return fmt.Sprintf("%s/metadata/v%d.metadata.json", folder, n) }

	It("is valid for iceberg-go and has the time of its commit, through changes of columns and expiry", func() {
		s := onVolume()
		withNet := append(schema.Columns{{Name: "net", Type: schema.Decimal, Precision: 18, Scale: 2}}, idAndName...)
		var schemas, snapshots, logged []int
		for i, columns := range []schema.Columns{idAndName, idAndName, withNet, withNet, withNet, withNet} {
			t := s.open()
			c := adding(t, columns, "(1, 2, 3)")
			if c.Now = noon.AddDate(0, 0, i); i >= 4 {
				c.Retention = time.Nanosecond
				time.Sleep(20 * time.Millisecond) // The store's clock must move on too.
			}
			must(t.Commit(ctx, c))

			content := s.get(versionPath(i + 1))
			read := must(icetable.ParseMetadataString(content))
			Expect(json.Marshal(read)).To(MatchJSON(content))
			Expect(read.CurrentSchema().NumFields()).To(Equal(len(columns)))
			Expect(read.LastUpdatedMillis()).To(Equal(c.Now.UnixMilli()))
			schemas, snapshots, logged = append(schemas, len(read.Schemas())), append(snapshots, len(read.Snapshots())), append(logged, 0)
			for range read.PreviousFiles() {
				logged[i]++
			}
		}
		Expect([][]int{schemas, snapshots, logged}).To(Equal([][]int{{1, 1, 2, 2, 1, 1}, {1, 2, 3, 4, 2, 2}, {0, 1, 2, 3, 1, 1}}))
	})

	It("of a newer format is not skipped by force, even if iceberg-go cannot parse it", func() {
		s := onVolume()
		s.add(idAndName, "(1, 'a')")
		s.put(versionPath(2), `{"format-version": 9, "properties": {"daybook.format-version": "3"}}`)
		Expect(iceberg.Recover(ctx, s, folder, owner, iceberg.Recovery{WithoutNewest: true})).Error().To(refusal("upgrade Daybook"))
	})

	DescribeTable("is refused as damaged", func(content string) {
		s := onVolume()
		s.put(versionPath(1), content)
		Expect(iceberg.Open(ctx, s, folder, owner)).Error().To(refusal("is damaged"))
	}, Entry(nil, "null"), Entry(nil, `{"format-version": 2`), Entry(nil, `{"format-version": 2}`), Entry(nil, `{"format-version": 2, "schemas": [null]}`))
})
