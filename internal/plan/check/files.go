package check

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/archive/recipients"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/valid"
)

// checkSending checks how files are laid out, and what their sender adds to show that they are whole and its own.
func checkSending(f *findings.List, spec *v1alpha1.DatasourceSpec, w World) {
	files := spec.Files
	format := files.StatedFormat()
	if files.CSV.Trailer != nil && format != "" && format != v1alpha1.SourceCSV && format != v1alpha1.SourceFixedWidth {
		f.Forbidden(filesPath.Child("csv", "trailer"), "only CSV and fixed-width files have a trailer: remove it, or use control")
	}
	if files.Control != nil {
		checkControl(f, filesPath.Child("control"), files)
	}
	if files.Verify != nil {
		checkVerify(f, filesPath.Child("verify"), files, w)
	}
	switch path := filesPath.Child("fixedWidth"); {
	case files.FixedWidth == nil && format == v1alpha1.SourceFixedWidth:
		f.Required(path, "list the columns with their positions, as in columns: [{name: account, from: 1, to: 10}]")
	case files.FixedWidth == nil:
	case format != v1alpha1.SourceFixedWidth:
		f.Forbidden(path, "the format is "+string(format)+": remove one of the two")
	default:
		checkFixedWidth(f, path, spec)
	}
}

func addPreview(f *findings.List, path *field.Path, format string, args ...any) {
	preview(f, path, placeholders.Shorten(fmt.Sprintf(format, args...), findings.MaxLine))
}

func checkTrailer(f *findings.List, path *field.Path, trailer *v1alpha1.Trailer) {
	if trailer == nil {
		return
	}
	checkLineStart(f, path.Child("startsWith"), trailer.StartsWith)
	states := checkFigures(f, path, &trailer.Figures, map[int32]bool{})
	addPreview(f, path, "%s", strings.Join(slices.Insert(states, 0, fmt.Sprintf("the last line starts with %q", trailer.StartsWith)), "; "))
}

func checkLineStart(f *findings.List, path *field.Path, start string) {
	if strings.Trim(start, " \t,;|") == "" || strings.ContainsAny(start, "\r\n") {
		f.Invalid(path, start, "write the text with which the line starts, such as TRL")
	}
}

// checkFigures returns what each field holds, in words. taken has the fields that are in use.
func checkFigures(f *findings.List, path *field.Path, figures *v1alpha1.Figures, taken map[int32]bool) (states []string) {
	if number := figures.RowCountField; number != 0 {
		checkFieldNumber(f, path.Child("rowCountField"), number, figures, taken)
		states = append(states, fmt.Sprintf("field %d counts the rows", number))
	} else if figures.RowCountExtra != 0 {
		f.Forbidden(path.Child("rowCountExtra"), "there is no count to add it to: set rowCountField, or remove this")
	}
	for i, sum := range figures.Sums {
		at := path.Child("sums").Index(i)
		checkFieldNumber(f, at.Child("field"), sum.Field, figures, taken)
		if valid.Column(f, at.Child("column"), sum.Column, valid.NameSet{}); schema.IsAdded(sum.Column) {
			f.Invalid(at.Child("column"), sum.Column, "Daybook adds this column: name one that the file has")
		}
		states = append(states, fmt.Sprintf("field %d sums %s", sum.Field, sum.Column))
	}
	for i, positions := range figures.Fields {
		checkPositions(f, path.Child("fields").Index(i), positions, 0)
	}
	return states
}

func checkFieldNumber(f *findings.List, path *field.Path, number int32, figures *v1alpha1.Figures, taken map[int32]bool) {
	switch text := fmt.Sprint(number); {
	case number < 1:
		f.Invalid(path, text, "fields are counted from 1")
	case len(figures.Fields) > 0 && int(number) > len(figures.Fields):
		f.Invalid(path, text, "fields has the positions of only %d: write the number of an entry there, not a position", len(figures.Fields))
	case taken[number]:
		f.Invalid(path, text, "this field already holds another figure: fields are counted from 1, and the line's first word is one")
	}
	taken[number] = true
}

// checkPositions takes the last position of the column before.
func checkPositions(f *findings.List, path *field.Path, p v1alpha1.Positions, before int32) {
	switch {
	case p.From < 1:
		f.Invalid(path.Child("from"), fmt.Sprint(p.From), "positions are counted from 1")
	case p.From <= before:
		f.Invalid(path.Child("from"), fmt.Sprint(p.From), "the column before it ends at %d: list the columns from left to right, with no position in two", before)
	case p.To < p.From:
		f.Invalid(path.Child("to"), fmt.Sprint(p.To), "it is before from: write the last position, not the width")
	}
}

func checkSuffix(f *findings.List, path *field.Path, suffix, pattern, example string) {
	switch err := placeholders.CheckText(suffix); {
	case err != nil:
		f.Refuse(path, suffix, err)
	case suffix == "" || strings.ContainsAny(suffix, `/\{}*?`):
		f.Invalid(path, suffix, "write the plain text that is added to a data file's name, such as %s", example)
	case strings.HasSuffix(pattern, suffix):
		f.Invalid(path, suffix, "the data files' own names end with this: name the data files in pattern, and give here what the files beside them add")
	}
}

func checkControl(f *findings.List, path *field.Path, files *v1alpha1.FilesSource) {
	control, taken := files.Control, map[int32]bool{}
	checkSuffix(f, path.Child("suffix"), control.Suffix, files.Pattern, ".ctl")
	valid.Delimiter(f, path.Child("delimiter"), control.Delimiter)
	if control.StartsWith != "" {
		checkLineStart(f, path.Child("startsWith"), control.StartsWith)
	}
	if control.Delimiter != "" && len(control.Fields) > 0 {
		f.Forbidden(path.Child("delimiter"), "fields has their positions: remove one of the two")
	}
	states := checkFigures(f, path, &control.Figures, taken)
	if number := control.ChecksumField; number != 0 {
		checkFieldNumber(f, path.Child("checksumField"), number, &control.Figures, taken)
		states = append(states, fmt.Sprintf("field %d is the checksum", number))
	}
	if control.IsChecksumList() {
		if states = []string{"it is as sha256sum or md5sum writes it"}; control.StartsWith+control.Delimiter != "" || len(control.Fields) > 0 {
			f.Required(path.Child("rowCountField"), "say what the fields hold, with this, sums or checksumField; for a file that sha256sum wrote, set only suffix")
		}
	}
	addPreview(f, path, "each file waits for its %s; %s", control.Suffix, strings.Join(states, "; "))
}

func checkVerify(f *findings.List, path *field.Path, files *v1alpha1.FilesSource, w World) {
	where := "inside it"
	if suffix := files.Verify.SignatureSuffix; suffix != "" {
		where = "in its " + suffix
		checkSuffix(f, path.Child("signatureSuffix"), suffix, files.Pattern, ".sig")
		if files.Control != nil && files.Control.Suffix == suffix {
			f.Invalid(path.Child("signatureSuffix"), suffix, "it is also the control file's suffix: change one of them")
		}
	}
	signers, err := recipients.ReadSigners(files.Verify.PublicKey)
	if err != nil {
		f.Conceal(path.Child("publicKey"), err.Error())
		return
	}
	var fingerprints []string
	for _, key := range signers {
		// A key that is revoked must be accepted here, or the old copy of it would stay in force.
		if fingerprints = append(fingerprints, fmt.Sprintf("%X", key.PrimaryKey.Fingerprint)); !recipients.MaySign(key, w.At) {
			f.Warn(path.Child("publicKey"), "the key %016X is revoked or not valid now, so what it signs is refused", key.PrimaryKey.KeyId)
		}
	}
	addPreview(f, path, "each file needs a signature %s by %s", where, strings.Join(fingerprints, " or "))
}

func checkFixedWidth(f *findings.List, path *field.Path, spec *v1alpha1.DatasourceSpec) {
	layout, csv, csvPath := spec.Files.FixedWidth, &spec.Files.CSV, filesPath.Child("csv")
	var end int32
	var shown []string
	seen := valid.NameSet{}
	for i, column := range layout.Columns {
		at := path.Child("columns").Index(i)
		checkPositions(f, at, column.Positions, end)
		if end = column.To; column.Name != "" {
			checkSourceName(f, at.Child("name"), column.Name, seen)
			shown = append(shown, fmt.Sprintf("%s %d-%d", column.Name, column.From, column.To))
		}
		switch {
		case column.Decimals == nil:
		case column.Name == "":
			f.Forbidden(at.Child("decimals"), "positions without a name are not read: name the column, or remove this")
		case *column.Decimals == 3 && csv.Decimal == "":
			f.Required(csvPath.Child("decimal"), fmt.Sprintf(`%s has 3 decimals, and 1.250 could be read in two ways: set this to "."`, column.Name))
		}
	}
	if len(shown) == 0 {
		f.Required(path.Child("columns"), "name at least one column, as in {name: account, from: 1, to: 10}")
	}
	if csv.Delimiter != "" || csv.Quotes != "" {
		f.Forbidden(csvPath, "a fixed-width file has no delimiter and no quotes: remove those settings")
	}
	if encoding, err := htmlindex.Get(csv.Encoding); layout.Unit == v1alpha1.UnitBytes && err == nil && encoding != unicode.UTF8 {
		f.Forbidden(path.Child("unit"), "bytes are counted only in UTF-8: remove this, since in an encoding such as windows-1252 each is a character")
	}
	addPreview(f, path, "lines of %d positions, with %s", end, strings.Join(shown, ", "))
}
