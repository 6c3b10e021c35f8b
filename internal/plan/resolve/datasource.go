package resolve

import (
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/sqltext"
)

// Refresh is a Datasource's Plan with its templates resolved.
type Refresh struct {
	Zone *time.Location
	// UpToDate is set, with no Combinations, when a range from last_refresh has caught up, or any other is idle.
	UpToDate bool
	// UsesLastRefresh says that a variable, a parameter or a template depends on last_refresh.
	UsesLastRefresh bool
	// NextLastRefresh is what last_refresh becomes when this refresh succeeds and is no backfill.
	NextLastRefresh time.Time
	// Params are the columns _param_<name>: text for a list, date or timestamptz for a range.
	Params schema.Columns
	// FixedFolder is the folder's levels before its first placeholder. The column _file starts below it.
	FixedFolder string
	// Combinations has one entry when there are no variables.
	Combinations []Combination
}

// Combination is one value of each variable, and what the templates give for them.
type Combination struct {
	// Label is the values as messages show them: "branch=MI, day=2026-10-15".
	Label string
	// Values go with Refresh.Params: text as it is, a date as 2026-10-15, a date-time in RFC 3339.
	Values []string
	// Folder is a plain path, with no "/" at its end.
	Folder string
	// Glob is the pattern for doublestar, in which values match only themselves.
	Glob string
	// Pattern is the pattern as messages show it, without those escapes.
	Pattern string
	// Request takes the place of those three for an API.
	Request Request
	// Query does so for a database.
	Query sqltext.Query
	Where []expr.Filter
}

// Templates holds a Datasource's templates, resolved as far as its faults allow.
type Templates struct {
	*resolver
	// UpToDate and FixedFolder are as in Refresh.
	UpToDate    bool
	FixedFolder string

	values                   *placeholders.Values
	folders, globs, patterns column
	request                  *requestTemplate
	query                    *queryTemplate
	where                    []resolvedFilter
}

func declarations(spec *v1alpha1.DatasourceSpec) placeholders.Declarations {
	return placeholders.Declarations{
		Side: placeholders.Datasource, Variables: spec.Variables, Parameters: spec.Parameters, InitialLastRefresh: spec.InitialLastRefresh,
	}
}

// ScopeOf returns a Datasource's variables and parameters, and whether they are valid.
func ScopeOf(spec *v1alpha1.DatasourceSpec) (_ *placeholders.Scope, ok bool) {
	scope, faults := placeholders.Declare(declarations(spec))
	return scope, len(faults) == 0
}

// Datasource resolves a spec's templates, and records their faults. on is the kind of Connection that it reads.
// With a zero lastRefresh, initialLastRefresh takes its place.
func Datasource(f *findings.List, spec *v1alpha1.DatasourceSpec, on connections.Kind, limits Limits, at, lastRefresh time.Time) *Templates {
	run := placeholders.Run{At: at, LastRefresh: lastRefresh, MaxValues: limits.OrDefault().MaxValues}
	if spec.API != nil {
		run.MaxCalls = limits.OrDefault().MaxAPICalls
	}
	d := &Templates{resolver: newResolver(f, declarations(spec), spec.TimeZone, run, inSpec)}
	d.useCalendar(&spec.FeedSpec)
	switch {
	case len(spec.SourceBlocks()) != 1:
		return d
	case spec.API != nil:
		d.resolveAPI(spec)
		return d
	case spec.Database != nil:
		d.resolveDatabase(spec, on.Driver)
		return d
	}
	folder := d.parse(specPath.Child("files", "folder"), spec.Files.Folder)
	pattern := d.parse(specPath.Child("files", "pattern"), spec.Files.Pattern)
	if folder.Template != nil {
		d.FixedFolder = on.Folder(folder.FixedFolder())
	}
	if pattern.Template != nil {
		if err := pattern.CheckGlob(); err != nil {
			f.Refuse(pattern.path, pattern.String(), err)
		}
	}
	where := d.parseWhere(spec.Where)

	d.values, d.UpToDate = d.bind()
	d.folders = d.resolve(folder, d.values, folderOn(on))
	d.patterns = d.resolve(pattern, d.values, func(t *placeholders.Template, values *placeholders.Values, i int) (string, error) {
		glob, shown, err := t.Pattern(values, i)
		d.globs = append(d.globs, glob)
		return shown, err
	})
	d.checkBelow(folder, pattern, d.folders, d.patterns)
	d.where = d.resolveWhere(where, d.values, KnownColumns(spec, d.Scope))
	return d
}

func folderOn(on connections.Kind) resolution {
	return func(t *placeholders.Template, values *placeholders.Values, combination int) (string, error) {
		folder, err := t.Folder(values, combination)
		return on.Folder(folder), err
	}
}

// IsIdle reports that there is nothing to do at this time, whatever the table holds.
func (d *Templates) IsIdle() bool { return d.UpToDate && !d.Scope.UsesLastRefresh() }

// Refresh lays out the combinations of a Datasource with no faults.
func (d *Templates) Refresh() *Refresh {
	refresh := &Refresh{
		Zone:            d.run.Zone,
		UpToDate:        d.UpToDate,
		UsesLastRefresh: d.Scope.UsesLastRefresh(),
		NextLastRefresh: d.run.LastRefresh,
		Params:          ParamColumns(d.Scope),
		FixedFolder:     d.FixedFolder,
	}
	if d.UpToDate {
		return refresh
	}
	refresh.NextLastRefresh = d.values.NextLastRefresh
	refresh.Combinations = make([]Combination, d.values.Len())
	variables := d.Scope.Variables()
	labels := make([]string, len(variables))
	for i := range refresh.Combinations {
		values := d.values.Combination(i)
		for v, value := range values {
			labels[v] = variables[v].Name + "=" + value
		}
		c := Combination{Label: strings.Join(labels, ", "), Values: values, Where: filtersAt(d.where, i)}
		switch {
		case d.request != nil:
			c.Request = d.request.at(i)
		case d.query != nil:
			c.Query = d.query.at(i)
		default:
			c.Folder, c.Glob, c.Pattern = d.folders.at(i), d.globs.at(i), d.patterns.at(i)
		}
		refresh.Combinations[i] = c
	}
	return refresh
}

var paramTypes = map[placeholders.Kind]schema.Type{
	placeholders.Text: schema.Text, placeholders.Date: schema.Date, placeholders.DateTime: schema.TimestampTZ,
}

// ParamColumns returns the _param_ column of each variable.
func ParamColumns(scope *placeholders.Scope) schema.Columns {
	var columns schema.Columns
	for _, v := range scope.Variables() {
		columns = append(columns, schema.Column{Name: schema.ParamPrefix + v.Name, Type: paramTypes[v.Kind]})
	}
	return columns
}

// KnownColumns returns the columns whose types a Datasource's spec fixes before any file is read.
func KnownColumns(spec *v1alpha1.DatasourceSpec, scope *placeholders.Scope) schema.Columns {
	columns := append(ParamColumns(scope),
		schema.Column{Name: schema.FileColumn, Type: schema.Text},
		schema.Column{Name: schema.FileModifiedAtColumn, Type: schema.TimestampTZ})
	for _, c := range spec.Columns {
		if c.Type != "" {
			columns = append(columns, schema.Column{Name: c.Name, Type: schema.Type(c.Type)})
		}
	}
	return columns
}
