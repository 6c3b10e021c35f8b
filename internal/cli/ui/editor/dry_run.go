package editor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/ui/days"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/protocol/report"
)

const (
	labelStandIn  = "daybook.dev/draft"
	standInPrefix = "draft-"
)

// StandIn returns a temporary copy of a draft, under another name, for a dry run. It never runs by itself, and it has
// no table, so it can be stored beside the feed that the draft came from.
func StandIn(draft v1alpha1.Feed) v1alpha1.Feed {
	meta := metav1.ObjectMeta{Namespace: draft.GetNamespace(), GenerateName: standInPrefix, Labels: map[string]string{labelStandIn: "true"}}
	var standIn v1alpha1.Feed
	switch draft := draft.(type) {
	case *v1alpha1.Datasource:
		spec := draft.Spec.DeepCopy()
		if spec.Table.Path = ""; draft.Status.LastRefresh != nil {
			spec.InitialLastRefresh = draft.Status.LastRefresh.UTC().Format(time.RFC3339)
		}
		standIn = &v1alpha1.Datasource{ObjectMeta: meta, Spec: *spec}
	case *v1alpha1.Output:
		spec := draft.Spec.DeepCopy()
		spec.Flow, spec.AfterRefresh = cmp.Or(spec.Flow, draft.Name), false
		standIn = &v1alpha1.Output{ObjectMeta: meta, Spec: *spec}
	}
	spec := standIn.FeedSpec()
	spec.Suspend, spec.Schedule, spec.StaleAfter, spec.Retries = true, "", "", new(int32(0))
	if spec.IsNarrowed() { // It must go on expecting nothing on closed days. Being suspended, it still has no Run of its own.
		spec.Schedule = draft.FeedSpec().Schedule
	}
	spec.Notify, spec.RenamedFrom = nil, ""
	spec.SuccessfulRunsHistoryLimit, spec.FailedRunsHistoryLimit = nil, nil // The Run must not be pruned before its pod's log is read.
	return standIn
}

// IsStandIn reports whether StandIn made a feed.
func IsStandIn(feed v1alpha1.Feed) bool {
	return feed.GetLabels()[labelStandIn] != "" && feed.GetGenerateName() == standInPrefix
}

// Findings are what a dry run saw.
type Findings struct {
	State days.State `json:"state"`
	// Words, unless they are empty, take the place of the State's own.
	Words    string `json:"words,omitempty"`
	Headline string `json:"headline"`
	Lists    []List `json:"lists"`
}

// List is one kind of finding.
type List struct {
	Title string     `json:"title"`
	State days.State `json:"state"`
	Lines []string   `json:"lines"`
}

var withoutPaths = lazy.Regexp(`(?s)^(would write \S+ rows?) to .*?(, with the columns .*)?$`)

// FindingsOf describes an ended dry run of a draft.
func FindingsOf(draft v1alpha1.Feed, run *v1alpha1.Run) Findings {
	f := Findings{State: days.StateOf(run), Headline: status.ProgressOf(run).Message}
	result := run.Status.Result
	if result == nil {
		return f
	}
	add := func(title string, state days.State, lines []string) {
		if len(lines) > 0 {
			f.Lists = append(f.Lists, List{title, state, lines})
		}
	}
	if f.State != days.Failed {
		f.Headline = report.Summary(result)
	}
	ds, _ := draft.(*v1alpha1.Datasource)
	doubt := slices.IndexFunc(result.Notes, func(note string) bool { return strings.HasPrefix(note, report.MayFailPrefix) })
	switch why := report.WouldFail(result); {
	case why != nil:
		f.State, f.Headline = days.Failed, why.Error()
	case f.State == days.Failed:
	case doubt >= 0:
		f.State, f.Words, f.Headline = days.Missing, "may fail", result.Notes[doubt]
	case ds != nil && ds.Spec.Files != nil && result.FilesRead == 0:
		if f.Headline = "no file was read, so a real run may still fail on the rows"; f.State == days.Succeeded {
			f.State, f.Words = days.Skipped, "only listed"
		}
	}
	if missing := result.Missing; missing != nil {
		lines := missing.Sample
		if more := int(missing.Count) - len(lines); more > 0 {
			lines = append(slices.Clip(lines), fmt.Sprintf("and %d more", more))
		}
		add(report.Count(missing.Count, "value")+" without a file", days.Missing, lines)
	}
	found := result.Found
	if len(result.Written) > 0 && len(found) > 0 && strings.HasPrefix(found[0], "would write ") {
		// It would repeat the paths.
		if found = found[1:]; f.State != days.Failed {
			f.Headline = withoutPaths().ReplaceAllString(result.Found[0], "$1$2")
		}
	}
	add("Found", days.Succeeded, found)
	if f.State != days.Failed {
		add("Would write", days.Succeeded, result.Written)
	}
	add("Notes", days.Neutral, slices.DeleteFunc(slices.Clone(result.Notes), func(note string) bool { return note == f.Headline }))
	return f
}
