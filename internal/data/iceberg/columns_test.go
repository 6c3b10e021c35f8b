package iceberg_test

import (
	"encoding/json"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/test/support/readers"
)

func texts(names ...string) (columns schema.Columns) {
	for _, name := range names {
		columns = append(columns, schema.Column{Name: name, Type: schema.Text})
	}
	return columns
}

// addNames commits a row in which each column holds its own name.
func (s site) addNames(names ...string) {
	GinkgoHelper()
	s.add(texts(names...), "('"+strings.Join(names, "', '")+"')")
}

// fieldNames returns the names in a data file, as its schema and as its first row group have them.
func (s site) fieldNames(file iceberg.DataFile) (names []string) {
	GinkgoHelper()
	local, _ := s.LocalPath(file.Path)
	var inSchema, inGroup string
	Expect(duck.QueryRow(`SELECT (SELECT string_agg(name, '|') FROM parquet_schema($1) WHERE field_id > 0),
		(SELECT string_agg(path_in_schema, '|') FROM parquet_metadata($1) WHERE row_group_id = 0)`, local).Scan(&inSchema, &inGroup)).To(Succeed())
	Expect(inGroup).To(Equal(inSchema))
	return strings.Split(inSchema, "|")
}

func namesIn(read readers.Table) (names []string) {
	for _, column := range read.Columns {
		names = append(names, column.Name)
	}
	return names
}

var _ = Describe("A column with a reserved name", func() {
	It("has another for other readers, in any case of letters, and its own for Daybook", func() {
		reserved := strings.Fields("_file _POS _Deleted _spec_id _partition _row_id _last_updated_sequence_number " +
			"_change_type _change_ordinal _commit_snapshot_id file_path Pos ROW")
		own, stored := []string{"_file_modified_at", "position"}, []string{"_file_modified_at", "position"}
		for _, name := range reserved {
			own, stored = append(own, name), append(stored, name+"_")
		}
		s := onVolume()
		s.addNames(own...)

		Expect(s.open().Columns().Names()).To(Equal(own))
		Expect(s.fieldNames(s.current().Files[0])).To(Equal(stored))
		Expect(s.readAll("")).To(Succeed())
		read := s.outside(readers.Request{Filter: "_file_ = '_file'"})
		Expect(namesIn(read)).To(Equal(stored))
		Expect(lines(read)).To(ConsistOf(strings.Join(own, "|")))
		Expect(read.Properties).To(HaveKeyWithValue("gc.enabled", "false"))
	})

	DescribeTable("never shares a stored name, or hands one on", func(stored string, commits ...string) {
		s := onVolume()
		for _, names := range commits {
			s.addNames(strings.Fields(names)...)
			Expect(s.open().Columns().Names()).To(Equal(strings.Fields(names)))
		}
		files := s.current().Files
		Expect(s.fieldNames(files[len(files)-1])).To(Equal(strings.Fields(stored)))
		var version struct {
			Schemas []struct{ Fields []struct{ Name string } }
		}
		Expect(json.Unmarshal([]byte(s.get(fmt.Sprintf("%s/metadata/v%d.metadata.json", folder, len(commits)))), &version)).To(Succeed())
		Expect(fmt.Sprint(version.Schemas[len(version.Schemas)-1].Fields)).To(Equal("[{" + strings.ReplaceAll(stored, " ", "} {") + "}]"))
	},
		Entry("beside columns that have it", "_pos___ _POS_ _pos__", "_pos _POS_ _pos__"),
		Entry("when it comes later than such a column", "_pos_ _pos__", "_pos_", "_pos_ _pos"),
		Entry("when such a column comes later", "_pos__ _pos_", "_pos", "_pos_ _pos"),
		Entry("when a third comes", "_pos___ _pos__ _pos_", "_pos", "_pos_ _pos", "_pos__ _pos_ _pos"),
		Entry("when such a column goes", "_pos__", "_pos _pos_", "_pos"),
		Entry("when its letters change case", "_pos_", "_pos", "_POS"),
	)

	It("keeps every row group of a file that is renamed", func() {
		s := onVolume()
		t := s.open()
		columns, _ := t.Assign(schema.Columns{{Name: "_pos", Type: schema.Integer}, {Name: "_file", Type: schema.Text}})
		c := change(columns)
		c.Add = []iceberg.DataFile{must(t.Upload(ctx, parquet(columns, "SELECT i, 'f' || i // 3000 FROM range(9000) t(i)"), columns))}
		must(t.Commit(ctx, c))
		var rows, sum int
		query := "SELECT count(*), sum(_pos_)::BIGINT FROM read_parquet($1) WHERE _file_ = 'f2'"
		Expect(duck.QueryRow(query, must(t.Fetch(ctx, c.Add, ""))[0]).Scan(&rows, &sum)).To(Succeed())
		Expect([]int{rows, sum}).To(Equal([]int{3000, 3000 * (6000 + 8999) / 2}))
	})
})
