package resolve

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/findings"
)

// RenderRequest is one template with all that it needs, outside any spec.
type RenderRequest struct {
	Template              string
	At                    time.Time
	TimeZone              string
	Variables, Parameters []string
	// LastRefresh is written like a range's bound.
	LastRefresh string
	// Flow is "flow" when empty, and RunID is 1 when 0.
	Flow  string
	RunID int64
	// As is "input" or "" for a Datasource's text, or "subject", "name" or "folder" for an Output's field.
	As     string
	Limits Limits
	// Calendar is nil for Monday to Friday.
	Calendar *v1alpha1.CalendarSpec
}

var renderings = map[string]struct {
	side placeholders.Side
	as   resolution
}{
	"input":   {placeholders.Datasource, plainText},
	"subject": {placeholders.Output, plainText},
	"name":    {placeholders.Output, (*placeholders.Template).Name},
	"folder":  {placeholders.Output, (*placeholders.Template).Folder},
}

// renderFlags names the flag that stands for each field of a spec.
var renderFlags = map[string]string{
	"variables": "--var", "parameters": "--param", "initialLastRefresh": "--last-refresh", "timeZone": "--time-zone", "flow": "--flow",
	"calendarRef": "--calendar",
}

// Render returns a template's text for each combination of the variables. Errors are permanent.
func Render(r RenderRequest) ([]string, error) {
	rendering, known := renderings[cmp.Or(r.As, "input")]
	if !known {
		return nil, fault.Permanentf("--as is %q: write input, subject, name or folder", r.As)
	}
	var f findings.List
	resolver := newResolver(&f,
		placeholders.Declarations{Side: rendering.side, Variables: r.Variables, Parameters: r.Parameters, InitialLastRefresh: r.LastRefresh},
		r.TimeZone,
		placeholders.Run{At: r.At, Flow: cmp.Or(r.Flow, "flow"), ID: cmp.Or(r.RunID, 1), MaxValues: r.Limits.OrDefault().MaxValues},
		func(name string) *field.Path { return field.NewPath(renderFlags[name]) })
	resolver.useCalendar(&v1alpha1.FeedSpec{Calendar: r.Calendar})
	template := resolver.parse(field.NewPath("template"), r.Template)
	values, hasNoValues := resolver.bind()
	texts := resolver.resolve(template, values, rendering.as)
	if err := f.Result().Err(); err != nil || hasNoValues {
		return nil, err
	}
	return texts, nil
}
