package check

import (
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/plan/valid"
)

var expectPath = specPath.Child("expect")

// checkExpect does what can be done without DuckDB's parser.
func checkExpect(f *findings.List, spec v1alpha1.Expectations, resolved *resolve.Templates) {
	valid.Columns(f, expectPath.Child("unique"), spec.Unique)
	if resolved.ScopeOK {
		for _, use := range unknownParams(resolved.Scope, expectPath.Child("unique"), spec.Unique, nil) {
			f.Invalid(use.path, use.name, "%s", use.fix)
		}
	}
	seen := map[string]bool{}
	for i, rule := range spec.Rules {
		path := expectPath.Child("rules").Index(i)
		if strings.TrimSpace(rule.Name) == "" {
			f.Required(path.Child("name"), "write what a failure should call the rule")
		} else if seen[rule.Name] {
			f.Invalid(path.Child("name"), rule.Name, "two rules have this name: give one another")
		}
		seen[rule.Name] = true
		switch words := strings.Fields(strings.ToUpper(rule.SQL)); {
		case len(words) == 0:
			f.Required(path.Child("sql"), "write a condition, such as amount >= 0")
		case strings.ContainsRune(rule.SQL, 0):
			f.Forbidden(path.Child("sql"), "it holds a NUL character: remove it")
		case words[0] == "SELECT", words[0] == "WHERE", words[0] == "WITH":
			f.Invalid(path.Child("sql"), rule.SQL, "write only the condition that a good row meets, such as amount >= 0")
		}
	}
}
