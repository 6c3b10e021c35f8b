// Package queries parses the SQL in feeds, with parsers that the manager does not link: DuckDB's for Outputs' queries and
// Datasources' rules, and one for each dialect of a database source.
package queries

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/local"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sandbox"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/check"
)

var queryPath = field.NewPath("spec", "query")

// Faults returns the first fault in the SQL of each feed that has one.
func Faults(ctx context.Context, loaded *local.Manifests) (map[v1alpha1.Feed]*field.Error, error) {
	faults, err := duckDBFaults(ctx, loaded.Feeds)
	if err != nil {
		return nil, fmt.Errorf("parsing the queries: %w", err)
	}
	for _, feed := range loaded.Feeds {
		if ds, ok := feed.(*v1alpha1.Datasource); ok && ds.Spec.Database != nil {
			if err := DatabaseRefusal(ds.Spec.Database.Query, driverOf(ds, loaded)); err != nil {
				faults[feed] = field.Invalid(field.NewPath("spec", "database", "query"), field.OmitValueType{}, err.Error())
			}
		}
	}
	return faults, nil
}

// driverOf returns "" if the Connection is not in the files.
func driverOf(ds *v1alpha1.Datasource, loaded *local.Manifests) v1alpha1.DatabaseDriver {
	for _, o := range loaded.Objects {
		c, ok := o.Value.(*v1alpha1.Connection)
		if ok && c.Namespace == ds.Namespace && c.Name == ds.Spec.Database.ConnectionRef.Name && c.Spec.Database != nil {
			return c.Spec.Database.Driver
		}
	}
	return ""
}

// duckDBFaults starts DuckDB only if there is any SQL for it.
func duckDBFaults(ctx context.Context, feeds []v1alpha1.Feed) (_ map[v1alpha1.Feed]*field.Error, err error) {
	faults := map[v1alpha1.Feed]*field.Error{}
	feeds = slices.DeleteFunc(slices.Clone(feeds), func(f v1alpha1.Feed) bool {
		// The checker refuses a blank text, and one with a NUL.
		texts := sqlOf(f)
		return len(texts) == 0 || slices.ContainsFunc(texts, func(sql string) bool { return strings.TrimSpace(sql) == "" || strings.ContainsRune(sql, 0) })
	})
	if len(feeds) == 0 {
		return faults, nil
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
	parser := sandbox.NewParser(db)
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
