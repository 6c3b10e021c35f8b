package editor

import (
	"errors"
	"regexp"
	"strings"

	kubeyaml "sigs.k8s.io/yaml"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/manifest"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/lookup"
)

// Level is the severity of a Note.
type Level string

const (
	levelPreview Level = "preview"
	levelWarning Level = "warning"
	levelFault   Level = "fault"
)

// Note is a line from the checker.
type Note struct {
	Level Level  `json:"level"`
	Text  string `json:"text"`
	path  string
}

// located takes a fault of package manifest apart: "stdin:7: datasource/sales: spec.mode: should be one of …".
var located = regexp.MustCompile(`(?s)^stdin:(\d+): (?:(?:datasource|output)/\S*: (?:([\w.\[\]]+): )?)?(.*)`)

// load validates a draft as the API server does before it asks the webhook.
func load(text, namespace string) (v1alpha1.Feed, []Note) {
	set, err := manifest.Load([]string{"-"}, strings.NewReader(text), namespace)
	if err != nil {
		return nil, []Note{{Level: levelFault, Text: errNotOneFeed.Error()}}
	}
	var faults []Note
	for _, fault := range set.Faults {
		note := Note{Level: levelFault, Text: fault.Error()}
		if parts := located.FindStringSubmatch(note.Text); parts != nil {
			if note.path, note.Text = parts[2], parts[3]; note.path == "" {
				note.Text = "line " + parts[1] + ": " + note.Text
			}
		}
		faults = append(faults, note)
	}
	if len(faults) > 0 {
		return nil, faults
	}
	for _, o := range set.Objects {
		if feed, ok := o.Value.(v1alpha1.Feed); ok {
			return feed, nil
		}
	}
	return nil, []Note{{Level: levelFault, Text: "write " + v1alpha1.GroupVersion.String(), path: "apiVersion"}}
}

// unreadable prefers the message of the check command to that of the form's own parser.
func unreadable(text, namespace string, cause error) []Note {
	if _, faults := load(text, namespace); len(faults) > 0 && !errors.Is(cause, errNotOneFeed) {
		return faults
	}
	return []Note{{Level: levelFault, Text: cause.Error()}}
}

// checkDraft returns the draft, as far as it can be read, and what admission would say of it.
func checkDraft(text, namespace, kind string, w check.World) (feed v1alpha1.Feed, notes []Note, absent []string) {
	if feed, notes = load(text, namespace); feed == nil {
		// Go on, so that one empty field does not hide the previews of all the others.
		feed = lookup.NewFeed(kind)
		if kubeyaml.Unmarshal([]byte(text), feed) != nil {
			return nil, notes, nil
		}
		feed.SetNamespace(namespace)
	}
	verdict := check.Feed(feed, adoptStored(feed, w), w)
	refused := map[string]bool{}
	for _, note := range notes {
		refused[note.path] = true
	}
	for _, fault := range verdict.Faults {
		if !refused[fault.Field] && !refused[strings.TrimSuffix(fault.Field, ".name")] {
			notes = append(notes, Note{levelFault, fault.ErrorBody(), fault.Field})
		}
	}
	for _, preview := range verdict.Previews {
		notes = append(notes, Note{levelPreview, preview.Text, preview.Field})
	}
	for _, warning := range verdict.Warnings {
		path, text, _ := strings.Cut(warning, ": ")
		notes = append(notes, Note{levelWarning, text, path})
	}
	return feed, notes, verdict.Absent
}

// adoptStored returns the feed that saving the draft would update, or nil, and gives the draft its status.
func adoptStored(draft v1alpha1.Feed, w check.World) v1alpha1.Feed {
	switch draft := draft.(type) {
	case *v1alpha1.Datasource:
		if stored := w.Datasources[draft.Name]; stored != nil {
			draft.Status = stored.Status
			return stored
		}
	case *v1alpha1.Output:
		if stored := w.Outputs[draft.Name]; stored != nil {
			draft.Status = stored.Status
			return stored
		}
	}
	return nil
}

// attach puts each note under the narrowest field that holds its path. If that is not the note's own field, the text names the path.
func (a *Answer) attach(notes []Note) {
	fields := flatten(a.Sections)
	for _, note := range notes {
		if note.Level == levelFault {
			a.Faults++
		}
		into, isOwn := &a.Notes, note.path == ""
		for _, f := range fields {
			isBelow := strings.HasPrefix(note.path, f.Path+".") || strings.HasPrefix(note.path, f.Path+"[")
			if isSame := note.path == f.Path || note.path+".name" == f.Path && strings.HasSuffix(note.path, "Ref"); isSame || isBelow && f.Control != controlBlock {
				into, isOwn = &f.Notes, isSame
			}
		}
		if !isOwn {
			note.Text = note.path + ": " + note.Text
		}
		*into = append(*into, note)
	}
}
