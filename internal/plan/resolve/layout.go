package resolve

import (
	"cmp"
	"path"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/archive/recipients"
	"daybook.dev/daybook/internal/data/bom"
	"daybook.dev/daybook/internal/data/write/format"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/valid"
)

// Layout says how rows become the bytes of a file.
type Layout struct {
	// Name is the file's name, with no folder.
	Name   string
	Format v1alpha1.OutputFormat
	CSV    format.CSVOptions
	XLSX   format.XLSXOptions
	// Recipients can open a file whose name has .pgp or .gpg. RecipientsField is where the spec gives them.
	Recipients      recipients.Keys
	RecipientsField string
}

// layoutRequest is what a destination's block says of its file.
type layoutRequest struct {
	block   *field.Path
	spec    v1alpha1.FileLayout
	encrypt *v1alpha1.Encryption
	xlsx    format.XLSXOptions
	// template is the field that gave name.
	template templated
	name     string
	// escaping is the destination's default. One that has format.EscapeNone is never escaped.
	escaping format.Escaping
}

// envelopes are the extensions that wrap a file, with whether they encrypt it.
var envelopes = map[string]bool{".gz": false, ".zst": false, ".zip": false, ".pgp": true, ".gpg": true}

// unwrapped returns a name without the extensions of its envelopes.
func unwrapped(name string) (inner string, encrypted bool) {
	for {
		extension := path.Ext(name)
		encrypts, wraps := envelopes[strings.ToLower(extension)]
		if !wraps {
			return name, encrypted
		}
		name, encrypted = strings.TrimSuffix(name, extension), encrypted || encrypts
	}
}

func layoutOf(f *findings.List, asked layoutRequest) Layout {
	inner, encrypted := unwrapped(asked.name)
	extension := strings.ToLower(path.Ext(inner))
	stated, template := asked.spec.Format, asked.template
	implied, _ := format.OfExtension(extension)
	switch {
	case inner == "":
		f.Invalid(template.path, template.String(), "the file inside has no name: write one such as orders.csv%s", asked.name)
	case stated == "" && implied == "":
		f.Invalid(template.path, template.String(),
			"the name does not tell the format: end it in %s, or set %s", format.ExtensionList(), asked.block.Child("format"))
	case stated != "" && implied != "" && stated != implied && extension != ".txt":
		f.Warn(asked.block.Child("format"), "the file will hold %s, though its name ends in %s", stated, extension)
	}
	layout := Layout{Name: asked.name, Format: cmp.Or(stated, implied), XLSX: asked.xlsx}
	if asked.xlsx.Field != "" && layout.Format != "" && layout.Format != v1alpha1.OutputXLSX {
		f.Forbidden(asked.block.Child("xlsx"), "the file is "+string(layout.Format)+", and these options are for a workbook: remove them, or end its name in .xlsx")
	}
	if format.Named(layout.Format).TakesCSVOptions {
		layout.CSV = csvLayout(f, asked, extension)
	} else if layout.Format != "" && asked.spec.CSV != (v1alpha1.CSVWriting{}) {
		f.Forbidden(asked.block.Child("csv"), "the file is "+string(layout.Format)+", and these options are for CSV: remove them")
	}
	layout.Recipients, layout.RecipientsField = recipientsOf(f, asked, encrypted)
	return layout
}

func recipientsOf(f *findings.List, asked layoutRequest, encrypted bool) (recipients.Keys, string) {
	block := asked.block.Child("encrypt")
	if asked.encrypt == nil {
		if encrypted {
			f.Required(block, "the name promises PGP: set publicKey, or take .pgp or .gpg off the name")
		}
		return nil, ""
	}
	if !encrypted {
		f.Invalid(asked.template.path, asked.template.String(), "%s is set, so the name must say so: add .pgp or .gpg", block)
	}
	keys, err := recipients.Read(asked.encrypt.PublicKey)
	if err != nil {
		f.Conceal(block.Child("publicKey"), err.Error())
	}
	return keys, block.Child("publicKey").String()
}

func csvLayout(f *findings.List, asked layoutRequest, extension string) format.CSVOptions {
	spec, path := asked.spec.CSV, asked.block.Child("csv")
	layout := format.CSVOptions{
		NoHeader: !ptr.Deref(spec.Header, true), BOM: spec.BOM, CRLF: spec.LineEnding == v1alpha1.LineEndingCRLF,
		DecimalComma: spec.Decimal == ",", Escaping: escapingOf(f, asked),
	}
	valid.Delimiter(f, path.Child("delimiter"), spec.Delimiter)
	if spec.Delimiter == `\t` || spec.Delimiter == "" && extension == ".tsv" {
		layout.Delimiter = "\t"
	} else if spec.Delimiter != "," {
		layout.Delimiter = spec.Delimiter
	}
	if layout.Encoding = writtenEncoding(f, path.Child("encoding"), spec.Encoding); layout.Encoding == nil {
		return layout
	}
	layout.EncodingName = spec.Encoding
	if !layout.Holds(layout.Delimiter) {
		f.Invalid(path.Child("delimiter"), spec.Delimiter, "%s lacks this character: choose another", spec.Encoding)
	}
	if layout.BOM && !layout.Holds(bom.Mark) {
		f.Forbidden(path.Child("bom"), spec.Encoding+" has no byte order mark: remove this, or write utf-8")
	}
	return layout
}

func escapingOf(f *findings.List, asked layoutRequest) format.Escaping {
	switch stated := asked.spec.CSV.EscapeFormulas; {
	case stated == nil:
		return asked.escaping
	case !*stated:
		return format.EscapeNone
	case asked.escaping == format.EscapeNone:
		f.Warn(asked.block.Child("csv", "escapeFormulas"), "programs read a dataset, so it is never escaped: remove this")
		return format.EscapeNone
	default:
		return format.EscapeAll
	}
}

// writtenEncoding uses IANA's names. The WHATWG names, used for reading, treat ASCII and ISO-8859-1 as
// windows-1252, and so would write bytes that the recipient's encoding lacks.
func writtenEncoding(f *findings.List, path *field.Path, name string) encoding.Encoding {
	if name == "" {
		return nil
	}
	found, err := ianaindex.IANA.Encoding(name)
	if err != nil || found == nil {
		f.Invalid(path, name, "unknown encoding: write a name such as utf-8, us-ascii, windows-1252, iso-8859-1, shift_jis or utf-16le")
		return nil
	}
	if canonical, _ := ianaindex.IANA.Name(found); strings.EqualFold(canonical, "utf-16") {
		f.Invalid(path, name, "it does not tell the byte order: write utf-16le or utf-16be, and set bom if the reader needs one")
		return nil
	}
	if found == unicode.UTF8 {
		return nil
	}
	return found
}

// withWorkbook returns a destination's templates, and after them those of its xlsx block.
func withWorkbook(spec *v1alpha1.XLSXWriting, templates ...string) []string {
	if spec == nil {
		return templates
	}
	return append(templates, spec.Sheet, spec.Title)
}

// prepareWorkbook checks a destination's xlsx block, which may be nil, and parses its templates.
func (r *resolver) prepareWorkbook(block *field.Path, spec *v1alpha1.XLSXWriting, forEach string) func(*placeholders.Values) format.XLSXOptions {
	if spec == nil {
		return func(*placeholders.Values) (none format.XLSXOptions) { return none }
	}
	path, seen := block.Child("xlsx"), valid.NameSet{}
	fixed := format.XLSXOptions{Field: path.String(), Totals: spec.Totals}
	valid.Columns(r.List, path.Child("totals"), spec.Totals)
	for i, asked := range spec.Columns {
		at, column := path.Child("columns").Index(i), format.XLSXColumn{Name: asked.Name, Width: int(asked.Width)}
		if valid.Column(r.List, at.Child("name"), asked.Name, seen); asked.Format != "" {
			var err error
			if column.Format, err = format.ParseCellFormat(asked.Format); err != nil {
				r.Refuse(at.Child("format"), asked.Format, err)
			}
		} else if asked.Width == 0 {
			r.Required(at.Child("format"), "set format or width; in YAML, a format that starts with # needs quotes")
		}
		fixed.Columns = append(fixed.Columns, column)
	}
	sheet, title := r.parseLine(path.Child("sheet"), spec.Sheet, forEach), r.parseLine(path.Child("title"), spec.Title, forEach)
	return func(values *placeholders.Values) format.XLSXOptions {
		options := fixed
		if texts := r.resolve(title, values, plainText); texts != nil {
			options.Title = strings.TrimSpace(texts[0])
		}
		if texts := r.resolve(sheet, values, plainText); texts != nil && spec.Sheet != "" {
			options.Sheet = r.sheetName(sheet, texts[0], forEach)
		}
		return options
	}
}

// sheetName refuses only a name that is always wrong. No delivery should fail because September is a long word.
func (r *resolver) sheetName(sheet templated, name, forEach string) string {
	const rule = `a sheet's name has up to 31 characters, none of \ / ? * [ ] :, no ' or space at either end, and is not History`
	switch fitted := format.SheetName(name); {
	case fitted == name:
	case sheet.HasPlaceholder(), hasSlot(name, forEach):
		r.Warn(sheet.path, "the sheet will be called %q, since %s", fitted, rule)
	default:
		r.Invalid(sheet.path, name, "%s", rule)
	}
	return name
}
