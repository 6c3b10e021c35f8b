package timing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/plan/resolve"
)

// Choice is what an Output's where and query say of the rows that it takes. A query is read as text, and what is not
// understood in it rules out no row.
type Choice struct {
	// Sure has, by Datasource, filters that every row passes which has a part in the result.
	Sure map[string][]expr.Filter
	// Seen are the query's comparisons with a parameter, wherever they stand.
	Seen []expr.Filter
	// StepsBack says that it bounds something from above by a parameter less an amount, as in "= $d - 1".
	StepsBack bool
	// origins has the column or $parameter that the query renames, by its new name.
	origins map[string]string
}

var (
	lexeme   = lazy.Regexp(`(?s)--[^\n]*|/\*.*?\*/|'[^']*'|"(?:[^"]|"")*"|[\pL\pN_$]+|::|[<>!=]+|\S`)
	nonWord  = lazy.Regexp(`\W`)
	dateCast = lazy.Regexp(` :: date\b|\bcast \( ((?:\w+ \. )?\$?\w+) as date \)`)
	renaming = lazy.Regexp(`(\$?\w+)(?: :: \w+)? as (\w+)`)

	between        = lazy.Regexp(`((?:\w+ \. )?\w+(?: \))*) between (.+?) and `)
	seenComparison = lazy.Regexp(`(\w*)[ )]* (<=|>=|<|>|==?|in) [ (]*\$(\w+)`)
	stepBack       = lazy.Regexp(` (?:<=|<|==?|in) [ (]*\$\w+(?: :: \w+)?[ )]* - `)
	sureComparison = lazy.Regexp(`^(?:(\w+) \. )?(\w+) (<=|>=|<|>|==?) \$(\w+)$`)

	innermost    = lazy.Regexp(`\([^()]*\)`)
	setOperation = lazy.Regexp(` (?:union|except|intersect) `)
	whereClause  = lazy.Regexp(` where (.*?) (?:(?:group|order|having|qualify|window|limit|offset|select|;) |$)`)
	notOnlyAnd   = lazy.Regexp(`\b(?:or|case)\b|\bnot (?:\w+ \. )?(?:\w+ )?between\b`)
	noAlias      = lazy.Regexp(`^(?:\W|join|inner|left|right|full|cross|natural|semi|anti|asof|on|using)$`)
	mixesRows    = lazy.Regexp(` (?:over|limit|distinct on) | select .* select `)

	operators = map[string]v1alpha1.Operator{
		"=": v1alpha1.Equals, "==": v1alpha1.Equals, "in": v1alpha1.In,
		"<": v1alpha1.LessThan, "<=": v1alpha1.AtMost, ">": v1alpha1.GreaterThan, ">=": v1alpha1.AtLeast,
	}
)

// ChoiceOf returns that of one of an Output's Runs.
func ChoiceOf(spec *v1alpha1.OutputSpec, resolved *resolve.Delivery) Choice {
	c := Choice{Sure: map[string][]expr.Filter{}, origins: map[string]string{}}
	q := newQueryText(spec.Query, resolved.Parameters)
	for _, found := range renaming().FindAllStringSubmatch(q.text, -1) {
		c.origins[found[2]] = found[1]
	}
	c.StepsBack = stepBack().MatchString(withoutBetween(q.text))
	for _, found := range seenComparison().FindAllStringSubmatch(withoutBetween(q.text), -1) {
		c.Seen = append(c.Seen, q.filter(found[1], found[2], found[3])...)
	}
	// spec.where filters the result, which says nothing of the tables if the query works a row out from others.
	var after []expr.Filter
	for _, f := range resolved.Where {
		isWorkedOut := strings.Contains(q.text, " as "+word(f.Column)+" ")
		if origin, isRenamed := c.origins[word(f.Column)]; isRenamed && strings.HasPrefix(origin, schema.ParamPrefix) {
			f.Column, isWorkedOut = origin, false
		}
		if !isWorkedOut && !mixesRows().MatchString(q.text) && len(spec.From) == 1 {
			after = append(after, f)
		}
	}
	reads := map[string][][]expr.Filter{}
	for _, source := range spec.From {
		reads[source.Name] = append(reads[source.Name], q.readsOf(word(cmp.Or(source.As, source.Name)))...)
	}
	for name, all := range reads {
		c.Sure[name] = slices.Concat(after, common(all))
	}
	return c
}

// KeepsTo reports whether the rows of a Datasource are surely chosen by one date.
func (c Choice) KeepsTo(datasource, date string) bool {
	return slices.ContainsFunc(c.Sure[datasource], func(f expr.Filter) bool {
		return f.Operator == v1alpha1.Equals && len(f.Values) == 1 && (f.Values[0] == date || f.Values[0] == strings.ReplaceAll(date, "-", ""))
	})
}

// FollowsParameter reports whether the query compares a column with a parameter, or fills it with one.
func (c Choice) FollowsParameter(column string) bool {
	return strings.HasPrefix(c.origins[word(column)], "$") || slices.ContainsFunc(c.Seen, func(f expr.Filter) bool { return f.Column == word(column) })
}

// Gives reports whether a column of the result is one of a table's, under its own name or another.
func (c Choice) Gives(column, ofTable string) bool {
	return word(column) == word(ofTable) || c.origins[word(column)] == word(ofTable)
}

// DeliversOneDay reports whether an Output takes, of a Datasource, surely the rows of its own day alone.
func DeliversOneDay(output *v1alpha1.Output, datasource string) bool {
	want, isDated := DeliveryWant(&output.Spec, paceEpoch)
	resolved := resolve.OutputAt(output, paceEpoch, 1)
	return isDated && resolved != nil && ChoiceOf(&output.Spec, resolved).KeepsTo(datasource, want.Day)
}

// word spells a name with letters, digits and _ alone.
func word(name string) string {
	return nonWord().ReplaceAllStringFunc(schema.Fold(name), func(other string) string { return fmt.Sprintf("_%x", other) })
}

// queryText is a query in lower case, with no comments or texts, and one space around each word or sign.
type queryText struct {
	text       string
	parameters []expr.Constant
}

func newQueryText(query string, parameters []expr.Constant) queryText {
	var words []string
	for _, w := range lexeme().FindAllString(strings.ToLower(query), -1) {
		switch {
		case strings.HasPrefix(w, "--"), strings.HasPrefix(w, "/*"):
		case w[0] == '\'':
			words = append(words, "'")
		case w[0] == '"', w[0] != '$' && strings.ContainsFunc(w, func(r rune) bool { return r > '~' }):
			words = append(words, word(strings.Trim(w, `"`)))
		default:
			words = append(words, w)
		}
	}
	text := " " + strings.Join(words, " ") + " "
	// A cast makes a whole day of a time.
	if !slices.ContainsFunc(parameters, func(p expr.Constant) bool { _, err := time.Parse(time.RFC3339, p.Value); return err == nil }) {
		text = dateCast().ReplaceAllString(text, "$1")
	}
	return queryText{text, parameters}
}

// filter returns none for an unknown parameter.
func (q queryText) filter(column, sign, parameter string) []expr.Filter {
	for _, p := range q.parameters {
		if strings.EqualFold(p.Name, parameter) {
			return []expr.Filter{{Column: column, Operator: operators[sign], Values: []string{p.Value}}}
		}
	}
	return nil
}

// selects returns each SELECT by itself. What it has in brackets is left as one sign.
func (q queryText) selects() (all []string) {
	text := q.text
	for innermost().MatchString(text) {
		text = innermost().ReplaceAllStringFunc(text, func(inner string) string {
			all = append(all, setOperation().Split(inner[1:len(inner)-1], -1)...)
			return "#"
		})
	}
	return append(all, setOperation().Split(text, -1)...)
}

// readsOf returns, for each place that names a table, the filters that its own WHERE puts on it.
func (q queryText) readsOf(table string) (reads [][]expr.Filter) {
	for _, text := range q.selects() {
		_, text, isSelect := strings.Cut(" "+strings.TrimSpace(text)+" ", " from ")
		if !isSelect {
			continue
		}
		tables, _, _ := strings.Cut("from "+text, " where ")
		words := strings.Fields(strings.ReplaceAll(tables, " as ", " ") + " ;")
		for i := 1; i < len(words)-1; i++ {
			if words[i] == table && words[i+1] != "." && slices.Contains([]string{"from", "join", ",", "."}, words[i-1]) {
				name := words[i+1]
				if noAlias().MatchString(name) {
					name = table
				}
				reads = append(reads, q.conditions(" "+text, name))
			}
		}
	}
	return reads
}

// conditions returns the comparisons of a table's bare column with a bare parameter that a WHERE joins by AND.
func (q queryText) conditions(text, table string) (filters []expr.Filter) {
	where := whereClause().FindStringSubmatch(text)
	if where == nil || notOnlyAnd().MatchString(where[1]) {
		return nil
	}
	for condition := range strings.SplitSeq(withoutBetween(where[1]), " and ") {
		if found := sureComparison().FindStringSubmatch(condition); found != nil && (found[1] == "" || found[1] == table) {
			filters = append(filters, q.filter(found[2], found[3], found[4])...)
		}
	}
	return filters
}

func withoutBetween(text string) string {
	return between().ReplaceAllString(text, "$1 >= $2 and $1 <= ")
}

// common returns the filters that every read has.
func common(reads [][]expr.Filter) (filters []expr.Filter) {
	for i, read := range reads {
		filters = slices.DeleteFunc(read, func(f expr.Filter) bool {
			return i > 0 && !slices.ContainsFunc(filters, func(g expr.Filter) bool {
				return f.Column == g.Column && f.Operator == g.Operator && slices.Equal(f.Values, g.Values)
			})
		})
	}
	return filters
}
