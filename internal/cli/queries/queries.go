// Package queries checks Outputs' queries and Datasources' rules with DuckDB's parser, which the manager does not link.
package queries

import (
	"context"
	"errors"
	"os"
	"slices"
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

// Faults returns the first fault in the SQL of each feed that has one. It starts DuckDB only if there is any SQL.
func Faults(ctx context.Context, feeds []v1alpha1.Feed) (_ map[v1alpha1.Feed]*field.Error, err error) {
	feeds = slices.DeleteFunc(slices.Clone(feeds), func(f v1alpha1.Feed) bool {
		// The checker refuses a blank text, and one with a NUL.
		texts := sqlOf(f)
		return len(texts) == 0 || slices.ContainsFunc(texts, func(sql string) bool { return strings.TrimSpace(sql) == "" || strings.ContainsRune(sql, 0) })
	})
	if len(feeds) == 0 {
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
	faults := map[v1alpha1.Feed]*field.Error{}
	for _, f := range feeds {
		if o, isOutput := f.(*v1alpha1.Output); isOutput {
			err = parser.Refusal(ctx, queryOf(&o.Spec))
		} else {
			err = sandbox.Offenders(ctx, db, nil, nil, sqlOf(f), nil)
		}
		if bad, isRule := errors.AsType[sandbox.ConditionError](err); isRule {
			faults[f] = field.Invalid(field.NewPath("spec", "expect", "rules").Index(bad.Index).Child("sql"), field.OmitValueType{}, bad.Reason)
		} else if fault.IsPermanent(err) {
			faults[f] = field.Invalid(queryPath, field.OmitValueType{}, strings.TrimPrefix(err.Error(), queryPath.String()+": "))
		} else if err != nil {
			return nil, err
		}
	}
	return faults, nil
}

func sqlOf(feed v1alpha1.Feed) (texts []string) {
	switch feed := feed.(type) {
	case *v1alpha1.Output:
		texts = append(texts, feed.Spec.Query)
	case *v1alpha1.Datasource:
		for _, rule := range feed.Spec.Expect.Rules {
			texts = append(texts, rule.SQL)
		}
	}
	return texts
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
