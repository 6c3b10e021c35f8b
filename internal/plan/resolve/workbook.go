package resolve

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/write/format"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/valid"
)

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
