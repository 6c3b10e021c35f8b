package editor

import (
	"cmp"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/resolve"
)

// names says which placeholders a field accepts. The zero value is none.
type names int

const (
	builtInNames names = iota + 1
	allNames
)

// Placeholder is one that a field accepts.
type Placeholder struct {
	Text string `json:"text"`
	// Example is what it gives, for a variable its first value. It is empty while the declarations have a fault.
	Example string `json:"example"`
}

// placeholdersOf lists what each kind of field accepts. feed is nil for a draft that cannot be read.
func placeholdersOf(d *document, feed v1alpha1.Feed, w check.World) map[names][]Placeholder {
	declared := placeholders.Declarations{
		Side: placeholders.Datasource, Variables: d.lines("spec.variables"), Parameters: d.lines("spec.parameters"),
		InitialLastRefresh: d.text("spec.initialLastRefresh"),
	}
	if d.text("kind") == v1alpha1.KindOutput {
		declared.Side = placeholders.Output
	}
	run := placeholders.Run{
		At: w.At, Zone: w.At.Location(), Flow: cmp.Or(d.text("spec.flow"), d.text("metadata.name")),
		MaxValues: cmp.Or(w.Limits.MaxValues, resolve.DefaultLimits().MaxValues),
	}
	if feed != nil {
		run.ID = feed.FeedStatus().LastRunNumber + 1
		run.Days, _ = resolve.BusinessDays(feed.FeedSpec()) // The checker reports a fault.
	}
	if ds, ok := feed.(*v1alpha1.Datasource); ok && ds.Status.LastRefresh != nil {
		run.LastRefresh = ds.Status.LastRefresh.Time
	}
	scope, faults := placeholders.Declare(declared)
	// Built-in names have their values even while a range has none.
	var sample, bound *placeholders.Values
	if len(faults) == 0 {
		sample = scope.Sample(run)
		bound, _ = scope.Bind(run)
	}
	describe := func(list []string, values *placeholders.Values) (described []Placeholder) {
		for _, name := range list {
			p := Placeholder{Text: "{" + name + "}"}
			isUnset := name == "last_refresh" && run.LastRefresh.IsZero() && declared.InitialLastRefresh == ""
			if template, err := scope.Parse(p.Text); err == nil && values != nil && values.Len() > 0 && !isUnset {
				p.Example, _ = template.Resolve(values, 0, placeholders.Plain)
			}
			described = append(described, p)
		}
		return described
	}
	own, builtIn := scope.Names()
	given := describe(builtIn, sample)
	return map[names][]Placeholder{builtInNames: given, allNames: append(describe(own, bound), given...)}
}
