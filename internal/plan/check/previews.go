package check

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/protocol/report"
)

// The previews here say what a field that is no template will do. Only a dry run can say whether the data allows it.

func previewDatasource(f *findings.List, spec *v1alpha1.DatasourceSpec) {
	item := "file"
	if spec.API != nil {
		item = "call"
	} else if spec.Database != nil {
		item = "result"
	}
	if spec.Database != nil && !strings.Contains(spec.Database.Query, "$") {
		addPreview(f, specPath.Child("database", "query"), "it has no $name, so each Run asks the same")
	}
	if name := spec.Table.CatalogConnection(); name != "" {
		addPreview(f, catalogPath, "each commit is published to the catalog of Connection %q", name)
	}
	expect := spec.Expect
	if expect.MinRows > 0 {
		addPreview(f, expectPath.Child("minRows"), "each %s needs at least %s", item, report.Count(expect.MinRows, "row"))
	}
	if len(expect.Unique) > 0 {
		addPreview(f, expectPath.Child("unique"), "no two rows of the table may have the same %s", strings.Join(expect.Unique, " and "))
	}
	for i, rule := range expect.Rules {
		addPreview(f, expectPath.Child("rules").Index(i), "a row fails %q unless %s", rule.Name, strings.Join(strings.Fields(rule.SQL), " "))
	}
}

func previewOutput(f *findings.List, spec *v1alpha1.OutputSpec) {
	if spec.ForEach != "" {
		addPreview(f, specPath.Child("forEach"), "one delivery for each value of the column %s, which takes the place of ‹%[1]s›", spec.ForEach)
	}
	if file := spec.File; file != nil {
		if control := file.Control; control != nil {
			previewLiteral(f, specPath.Child("file", "control", "name"), control.Name)
			previewLiteral(f, specPath.Child("file", "control", "content"), control.Content)
		}
		previewWorkbook(f, specPath.Child("file", "xlsx"), file.XLSX)
	}
	if email := spec.Email; email != nil {
		if email.ToColumn != "" {
			addPreview(f, specPath.Child("email", "toColumn"), "each message goes to the addresses in its rows' %s, within allowedDomains", email.ToColumn)
		}
		previewLiteral(f, specPath.Child("email", "bodyTemplate"), email.BodyTemplate)
		previewWorkbook(f, specPath.Child("email", "xlsx"), email.XLSX)
	}
	if secret := spec.SigningSecret(); secret != "" {
		_, block := spec.Encryption()
		addPreview(f, specPath.Child(block, "encrypt", "signWith"), "signed inside the encryption, with the key in Secret %q", secret)
	}
}

// previewLiteral is for a template with no placeholder. Package resolve previews the others.
func previewLiteral(f *findings.List, path *field.Path, text string) {
	if text != "" && !strings.ContainsAny(text, "{}") {
		addPreview(f, path, "always: %s", strings.Join(strings.Fields(text), " "))
	}
}

func previewWorkbook(f *findings.List, path *field.Path, spec *v1alpha1.XLSXWriting) {
	if spec == nil {
		return
	}
	previewLiteral(f, path.Child("sheet"), spec.Sheet)
	previewLiteral(f, path.Child("title"), spec.Title)
	var columns []string
	for _, c := range spec.Columns {
		text := c.Name
		if c.Format != "" {
			text += " as " + c.Format
		}
		if c.Width > 0 {
			text += fmt.Sprintf(" in %d characters", c.Width)
		}
		columns = append(columns, text)
	}
	if columns != nil {
		addPreview(f, path.Child("columns"), "shows %s", strings.Join(columns, "; "))
	}
	if len(spec.Totals) > 0 {
		addPreview(f, path.Child("totals"), "a last row, Total, adds up %s", strings.Join(spec.Totals, ", "))
	}
}
