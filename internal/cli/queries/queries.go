// Package queries checks Outputs' queries with DuckDB's parser, which the manager does not link.
package queries

import (
	"context"
	"errors"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sandbox"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/check"
)

var queryPath = field.NewPath("spec", "query")

// Faults returns the fault of each feed's query that has one. It starts DuckDB only if there is a query.
func Faults(ctx context.Context, feeds []v1alpha1.Feed) (_ map[*v1alpha1.Output]*field.Error, err error) {
	var outputs []*v1alpha1.Output
	for _, feed := range feeds {
		// The checker refuses a blank query, and one with a NUL.
		if o, ok := feed.(*v1alpha1.Output); ok && strings.TrimSpace(o.Spec.Query) != "" && !strings.ContainsRune(o.Spec.Query, 0) {
			outputs = append(outputs, o)
		}
	}
	if len(outputs) == 0 {
		return nil, nil
	}
	dir, err := os.MkdirTemp("", "daybook-check-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	db, err := duckdb.Open(ctx, duckdb.Options{Dir: dir})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	parser, err := sandbox.NewParser(ctx, db)
	if err != nil {
		return nil, err
	}
	faults := map[*v1alpha1.Output]*field.Error{}
	for _, o := range outputs {
		if err := parser.Refusal(ctx, queryOf(&o.Spec)); fault.IsPermanent(err) {
			faults[o] = field.Invalid(queryPath, field.OmitValueType{}, strings.TrimPrefix(err.Error(), queryPath.String()+": "))
		} else if err != nil {
			return nil, err
		}
	}
	return faults, nil
}

func queryOf(spec *v1alpha1.OutputSpec) sandbox.Query {
	q := sandbox.Query{SQL: spec.Query}
	for _, source := range spec.From {
		q.Tables = append(q.Tables, sandbox.Table{Name: check.NameInQuery(source)})
	}
	for _, line := range spec.Parameters {
		if name, _, err := placeholders.SplitLine(line); err == nil {
			q.Parameters = append(q.Parameters, expr.Constant{Name: name})
		}
	}
	return q
}
