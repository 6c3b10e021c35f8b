package infer

import (
	"slices"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/lazy"
)

const (
	fixText     = "declare the column as text in spec.columns"
	fixAtSource = "have the source corrected"
)

// rules are what the spec says of one column. Their methods word the fixes that messages suggest.
type rules struct {
	Parser
	// csvField is where the spec has nullValues, decimal and thousands. For an API that answers in JSON it has none.
	csvField          string
	isDeclared, isKey bool
	// keepsRows says that the table's rows stay.
	keepsRows bool
	// changedMarks are the decimal marks that the files show in any column that has had both.
	changedMarks [2]bool
}

func (s *Spec) rules(column string) *rules {
	name := schema.Fold(column)
	r := &rules{
		Parser: s.parser(column), isDeclared: s.declared[name].Type != "", keepsRows: s.ModeOrDefault() == v1alpha1.ModeAppend,
		isKey: slices.ContainsFunc(s.Keys, func(key string) bool { return schema.Fold(key) == name }),
	}
	if !s.AsksForRows() || s.API != nil && s.API.Response.Format == v1alpha1.ResponseCSV {
		r.csvField = s.CSVField
	}
	return r
}

// oneOf joins the fixes that are not empty.
func oneOf(fixes ...string) string {
	return strings.Join(slices.DeleteFunc(fixes, func(fix string) bool { return fix == "" }), ", or ")
}

// fixByMark suggests the setting decimal or thousands.
func (r *rules) fixByMark(setting string) string {
	if r.csvField == "" {
		return "have it sent as a JSON number"
	}
	return "set " + r.csvField + "." + setting
}

// fixByNull suggests nullValues. It is empty for a value that carries information, which that would erase.
func (r *rules) fixByNull(w example, t schema.Type) string {
	switch {
	case !mayMeanNothing(w.Value, t):
		return ""
	case r.csvField == "" || w.Typed && w.Unit != tabular.InRows:
		return "if it means no value, have it sent as null"
	default:
		return "if it means no value, add it to " + r.csvField + ".nullValues"
	}
}

// fixByText suggests declaring text, except for a key whose stored values would then not match the files' spelling.
func (r *rules) fixByText(have schema.Column) string {
	isPlain := have.Type == schema.Integer && have.How() == "" || have.Detail() == detailAsWritten
	if r.isKey && r.keepsRows && have.Type != "" && have.Type != schema.Text && !isPlain {
		return fixAtSource
	}
	return fixText
}

// notA is the objection to a value that does not parse as the type at all.
func (r *rules) notA(w example, t schema.Type, what, fix string, have schema.Column) *objection {
	fix = oneOf(r.fixByNull(w, t), fix)
	return &objection{example: w, reason: "is not " + what, fix: oneOf(fix, r.fixByText(have)), fixForText: &fix}
}

func (s *Parser) isNumber(text string) bool {
	return text != "" && (s.number([]byte(text), point).traits|s.number([]byte(text), comma).traits)&parses != 0
}

func isAmount(text string) bool { return (&Parser{amounts: true}).isNumber(text) }

func (r *rules) notANumber(w example, have schema.Column) *objection {
	amounts := r.Parser
	amounts.amounts = true
	switch {
	case r.isNumber(w.Value):
		return r.notA(w, schema.Decimal, "a number with the decimal mark of the values before it", "have the source write one mark", have)
	case amounts.isNumber(w.Value):
		return r.notA(w, schema.Decimal, "a plain number", "to read it as an amount, declare the column as decimal in spec.columns", have)
	case isAmount(w.Value):
		return r.notA(w, schema.Decimal, "a number with the marks that are set", "correct "+r.csvField+".decimal and thousands", have)
	default:
		return r.notA(w, schema.Decimal, "a number", "", have)
	}
}

func (r *rules) notATime(w example, t schema.Type, have schema.Column) *objection {
	what, fix := "a "+string(t), "declare the column with its format in spec.columns"
	if r.layout != nil {
		what, fix = what+" in the declared format", "correct the column's format in spec.columns"
	}
	if mayMeanNothing(w.Value, t) {
		fix = ""
	}
	return r.notA(w, t, what, fix, have)
}

var dateParts = lazy.Regexp(`^\d\d?([-/.])\d\d?[-/.](\d{2,4})(?:(T|,? )\d\d?:\d\d(:\d\d)?)?`)

// fixByFormat suggests each date format that the value could be in.
func fixByFormat(w example) string {
	const fix = "declare the column in spec.columns with its format, such as "
	parts := dateParts().FindStringSubmatch(w.Value)
	if parts == nil {
		return fix + "dd-MMM-yy"
	}
	orders := []string{"dd/MM/yyyy", "MM/dd/yyyy"}
	if len(parts[2]) == 2 {
		orders = []string{"dd/MM/yy", "MM/dd/yy", "yy/MM/dd"}[:2+tabular.OneIf(IsDigit(w.Value[1]))]
	}
	var clock string
	if parts[3] != "" {
		clock = strings.Replace(parts[3], "T", "'T'", 1) + "HH:mm:ss"[:len("HH:mm")+len(parts[4])]
	}
	return fix + strings.ReplaceAll(strings.Join(orders, clock+" or "), "/", parts[1]) + clock
}
