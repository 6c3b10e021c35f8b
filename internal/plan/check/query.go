package check

import (
	"cmp"
	"slices"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/valid"
)

var (
	fromPath  = specPath.Child("from")
	queryPath = specPath.Child("query")

	// ParameterUse finds $name in a query. The second group is set where it only opens a dollar-quoted string.
	ParameterUse = lazy.Regexp(`(?:^|[^\w$'"])\$([A-Za-z]\w*)(\$?)`)
)

// NameInQuery returns the name by which a query knows a table.
func NameInQuery(source v1alpha1.OutputSource) string { return cmp.Or(source.As, source.Name) }

// checkFrom checks that each table has a distinct name.
func checkFrom(f *findings.List, spec *v1alpha1.OutputSpec) {
	if len(spec.From) > 1 && spec.Query == "" {
		f.Required(queryPath, "from has several tables: write a SELECT that joins them, or keep one")
	}
	seen := valid.NameSet{}
	for i, source := range spec.From {
		path, name := fromPath.Index(i), NameInQuery(source)
		switch {
		case strings.TrimSpace(source.As) != source.As || strings.ContainsRune(source.As, 0):
			f.Invalid(path.Child("as"), source.As, "write a name with no space at either end and no NUL character")
		case seen[schema.Fold(name)]:
			f.Invalid(path, name, "two tables have this name, and letter case does not count: give one another with as")
		case source.As != "" && spec.Query == "":
			f.Warn(path.Child("as"), "it has no effect without a query")
		}
		seen[schema.Fold(name)] = true
	}
}

// checkQuery does what can be done without DuckDB's parser. What looks like a parameter may be in a text or a
// comment, so it only warns.
func checkQuery(f *findings.List, spec *v1alpha1.OutputSpec) {
	switch {
	case spec.Query == "":
		return
	case strings.TrimSpace(spec.Query) == "":
		f.Required(queryPath, "write a SELECT, or remove the field")
	case strings.ContainsRune(spec.Query, 0):
		f.Forbidden(queryPath, "it holds a NUL character: remove it")
	}
	names := lineNames(spec.Parameters)
	for _, use := range ParameterUse().FindAllStringSubmatch(spec.Query, -1) {
		if use[2] == "" && !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, use[1]) }) {
			f.Warn(queryPath, "%s", expr.NoSuchParameter(use[1], names))
			return
		}
	}
}
