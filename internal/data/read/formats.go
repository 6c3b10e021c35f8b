package read

import (
	"path"
	"slices"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/read/csv"
	"daybook.dev/daybook/internal/data/read/fixed"
	"daybook.dev/daybook/internal/data/read/format"
	"daybook.dev/daybook/internal/data/read/json"
	"daybook.dev/daybook/internal/data/read/parquet"
	"daybook.dev/daybook/internal/data/read/xlsx"
	"daybook.dev/daybook/internal/fault"
)

// fileFormat is an entry of the table of formats.
type fileFormat struct {
	name v1alpha1.SourceFormat
	// extensions choose the format when the spec names none. They are in lower case.
	extensions []string
	// isSparse says that a record may leave out its nulls, so that a file may lack a column by chance.
	isSparse bool
	// hasOnlyData says that its files are not searched for totals, units and repeated headers.
	hasOnlyData bool
	// isStreamed says that its rows are parsed as the file arrives.
	isStreamed bool
	open       func(format.Input) (format.Reader, error)
}

// formats are those that can be read. A new one takes a value of v1alpha1.SourceFormat, a package with a
// format.Reader, and an entry here.
var formats = []fileFormat{
	{name: v1alpha1.SourceCSV, extensions: []string{".csv", ".tsv", ".txt"}, isStreamed: true, open: csv.Open},
	{name: v1alpha1.SourceXLSX, extensions: []string{".xlsx"}, open: xlsx.Open},
	{name: v1alpha1.SourceJSON, extensions: []string{".json", ".jsonl", ".ndjson"}, isSparse: true, isStreamed: true, open: json.Open},
	{name: v1alpha1.SourceParquet, extensions: []string{".parquet"}, hasOnlyData: true, open: parquet.Open},
	{name: v1alpha1.SourceFixedWidth, isStreamed: true, open: fixed.Open},
}

// FormatOf returns the format of the named file: the declared one, or else that of its extension.
func FormatOf(name string, declared v1alpha1.SourceFormat) (v1alpha1.SourceFormat, error) {
	found, err := findFormat(name, declared)
	return found.name, err
}

func findFormat(name string, declared v1alpha1.SourceFormat) (fileFormat, error) {
	extension := strings.ToLower(path.Ext(name))
	for _, f := range formats {
		if f.name == declared || declared == "" && slices.Contains(f.extensions, extension) {
			return f, nil
		}
	}
	if declared != "" {
		return fileFormat{}, fault.Permanentf("%s: the format %s cannot be read", name, declared)
	}
	var all []string
	for _, f := range formats {
		all = append(all, f.extensions...)
	}
	return fileFormat{}, fault.Permanentf("%s: its name does not tell its format (%s or %s): "+
		"set spec.files.format, or narrow spec.files.pattern to leave it out", name, strings.Join(all[:len(all)-1], ", "), all[len(all)-1])
}
