package resolve

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/sqltext"
)

var sourceQueryPath = specPath.Child("database", "query")

// queryTemplate is a database source's statement. The lists go with its Names.
type queryTemplate struct {
	statement *sqltext.Statement
	texts     []column
	isText    []bool
}

func (d *Templates) resolveDatabase(spec *v1alpha1.DatasourceSpec, driver v1alpha1.DatabaseDriver) {
	declared, builtIn := d.Scope.Names()
	known := slices.Concat(declared, builtIn)
	statement, names, err := parseQuery(spec.Database.Query, driver, known)
	if err != nil && driver == "" { // The Connection is not there yet, and may be of either driver.
		if other, otherNames, otherErr := parseQuery(spec.Database.Query, v1alpha1.MySQL, known); otherErr == nil {
			statement, names, err = other, otherNames, nil
		}
	}
	if err != nil {
		d.Conceal(sourceQueryPath, err.Error()) // The line says more than the start of a long text would.
		d.Scope.Abandon()
	} else {
		d.warnOfQuotedNames(statement, known)
	}
	templates := make([]templated, len(names))
	for i, name := range names {
		templates[i] = d.parse(sourceQueryPath.Key("$"+name), "{"+name+"}")
	}
	where := d.parseWhere(spec.Where)
	d.refuseUnusedInQuery()

	d.values, d.UpToDate = d.bind()
	d.query = &queryTemplate{statement: statement}
	for i, template := range templates {
		d.query.texts = append(d.query.texts, d.resolve(template, d.values, plainText))
		d.query.isText = append(d.query.isText, d.isText(names[i]))
	}
	d.where = d.resolveWhere(where, d.values, KnownColumns(spec, d.Scope))
}

// parseQuery also returns the statement's names as known spells them.
func parseQuery(text string, driver v1alpha1.DatabaseDriver, known []string) (_ *sqltext.Statement, names []string, _ error) {
	statement, err := sqltext.Parse(text, driver)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range statement.Names {
		i := indexFold(known, name)
		if i < 0 {
			return nil, nil, fmt.Errorf("$%.64s has no value: add it to variables or parameters, or use one of $%s",
				name, placeholders.Shorten(strings.Join(known, ", $"), 300))
		}
		names = append(names, known[i])
	}
	return statement, names, nil
}

func indexFold(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

var nameInQuotes = lazy.Regexp(`\$(\w+)(?:[^\w$]|$)|\{(\w+)[-+:}]`)

// warnOfQuotedNames is for '$day' and '{day}', which are valid, and would quietly match no row.
func (d *Templates) warnOfQuotedNames(statement *sqltext.Statement, known []string) {
	for _, literal := range statement.Literals {
		for _, found := range nameInQuotes().FindAllStringSubmatch(literal, -1) {
			if name := found[1] + found[2]; indexFold(known, name) >= 0 {
				d.Warn(sourceQueryPath, "%.32s is inside quotes, so it stays text: for its value write $%[1].32s outside them", name)
				return
			}
		}
	}
}

// refuseUnusedInQuery words the fault as bind would not: the fix is $name, and no placeholder.
func (d *Templates) refuseUnusedInQuery() {
	unused := d.Scope.Unused()
	for i, found := range unused {
		name, _, _ := placeholders.SplitLine(d.declared.Variables[found.Line])
		unused[i].Err = fmt.Errorf("the query does not use this variable: write $%.64s in it, outside quotes, or remove the line", name)
	}
	d.report(unused)
	d.Scope.Abandon()
}

// bareMoment is a parameter's value such as {today-7}. With a format, or anything beside it, it is text.
var bareMoment = lazy.Regexp(`^\{[^{}:]+\}$`)

// isText is false for a name that stands for a date or an instant.
func (d *Templates) isText(name string) bool {
	for _, line := range d.declared.Parameters {
		if own, value, _ := placeholders.SplitLine(line); own == name {
			return !bareMoment().MatchString(value)
		}
	}
	return slices.ContainsFunc(d.Scope.Variables(), func(v placeholders.Variable) bool { return v.Name == name && v.Kind == placeholders.Text })
}

// at returns one combination's query. The templates have no faults.
func (t *queryTemplate) at(combination int) sqltext.Query {
	values := make([]sqltext.Value, len(t.texts))
	for i, texts := range t.texts {
		switch values[i].Text = texts.at(combination); {
		case t.isText[i]:
		case len(values[i].Text) == len(time.DateOnly):
			values[i].Kind = sqltext.Date
		default:
			values[i].Kind = sqltext.Instant
		}
	}
	return sqltext.Query{Statement: t.statement, Values: values}
}
