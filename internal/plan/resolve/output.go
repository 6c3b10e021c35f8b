package resolve

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/valid"
)

// Delivery is an Output's Plan with its templates resolved.
type Delivery struct {
	Zone  *time.Location
	Where []expr.Filter
	// Parameters are the values that a query takes as $name.
	Parameters []expr.Constant
	// Set are the text columns that follow the selected ones, in order.
	Set []expr.Constant
	// ForEach, if set, is the column for whose values the destination has a slot. See For.
	ForEach string
	// One destination is set.
	Email    *Email
	File     *File
	Dataset  *Dataset
	Database *Database
}

// Output resolves the named Output for one Run, and records the faults. It returns nil when there are any.
// on is the destination's Connection, and known has the columns whose types are known already.
func Output(f *findings.List, spec *v1alpha1.OutputSpec, name string, at time.Time, number int64, on v1alpha1.ConnectionSpec, known schema.Columns) *Delivery {
	run := placeholders.Run{At: at, Flow: cmp.Or(spec.Flow, name), ID: number}
	r := newResolver(f, placeholders.Declarations{Side: placeholders.Output, Parameters: spec.Parameters}, spec.TimeZone, run, inSpec)
	r.useCalendar(&spec.FeedSpec)
	r.checkForEach(spec)
	var steps []resolveStep
	for _, block := range Destinations(spec) {
		steps = append(steps, block.prepare(r, on))
	}
	steps = append(steps, r.prepareSet(spec))
	where := r.parseWhere(spec.Where)

	values, _ := r.bind()
	delivery := &Delivery{Zone: r.run.Zone, ForEach: spec.ForEach}
	for _, step := range steps {
		step(values, delivery)
	}
	filters := r.resolveWhere(where, values, known)
	if f.HasFaults() {
		return nil
	}
	delivery.Where = filtersAt(filters, 0)
	for _, p := range values.Parameters {
		delivery.Parameters = append(delivery.Parameters, expr.Constant{Name: p.Name, Value: p.Text})
	}
	return delivery
}

// OutputAt is for comparing what an Output gives at two times. It returns nil after a fault.
func OutputAt(output *v1alpha1.Output, at time.Time, number int64) *Delivery {
	return Output(new(findings.List), &output.Spec, output.Name, at, number, v1alpha1.ConnectionSpec{}, nil)
}

var setPath = specPath.Child("set")

// prepareSet checks the constant columns and parses their templates.
func (r *resolver) prepareSet(spec *v1alpha1.OutputSpec) resolveStep {
	seen := valid.NameSet{}
	templates := make([]templated, len(spec.Set))
	for i, constant := range spec.Set {
		path := setPath.Index(i)
		valid.Column(r.List, path.Child("name"), constant.Name, seen)
		if strings.ContainsRune(constant.Name, 0) {
			r.Forbidden(path.Child("name"), "it holds a NUL character: remove it")
		}
		if slices.ContainsFunc(spec.Select, func(name string) bool { return schema.Fold(name) == schema.Fold(constant.Name) }) {
			r.Invalid(path.Child("name"), constant.Name, "select has this column too, and set adds its columns after those: remove it from select, or choose another name")
		}
		templates[i] = r.parse(path.Child("value"), constant.Value)
	}
	return func(values *placeholders.Values, into *Delivery) {
		for i, template := range templates {
			if texts := r.resolve(template, values, plainText); texts != nil {
				into.Set = append(into.Set, expr.Constant{Name: spec.Set[i].Name, Value: texts[0]})
			}
		}
	}
}
