package editor

import (
	"errors"
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeyaml "sigs.k8s.io/yaml"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/manifest"
	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/plan/findings"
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
var located = regexp.MustCompile(`(?s)^stdin:(\d+): (?:(?:datasource|output|connection|calendar)/\S*: (?:([\w.\[\]]+): )?)?(.*)`)

// load validates a draft as the API server does before it asks the webhook.
func load(text, namespace string) (metav1.Object, []Note) {
	set, err := manifest.Load([]string{"-"}, strings.NewReader(text), namespace)
	if err != nil {
		return nil, []Note{{Level: levelFault, Text: errNotOneManifest.Error()}}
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
	if len(set.Objects) > 0 {
		return set.Objects[0].Value, nil
	}
	return nil, []Note{{Level: levelFault, Text: "write " + v1alpha1.GroupVersion.String(), path: "apiVersion"}}
}

// unreadable prefers the message of the check command to that of the form's own parser.
func unreadable(text, namespace string, cause error) []Note {
	if _, faults := load(text, namespace); len(faults) > 0 && !errors.Is(cause, errNotOneManifest) {
		return faults
	}
	return []Note{{Level: levelFault, Text: cause.Error()}}
}

// checked is what admission would say of a draft.
type checked struct {
	// feed is the draft as far as it can be read, or nil.
	feed   v1alpha1.Feed
	notes  []Note
	absent []string
}

func checkDraft(d *document, namespace string, w check.World, lastRefresh func(*v1alpha1.Datasource) (*metav1.Time, error)) (c checked) {
	object, notes := load(d.String(), namespace)
	if c.notes = notes; object == nil {
		// Go on, so that one empty field does not hide the previews of all the others.
		if object = manifest.New(d.text("kind")); kubeyaml.Unmarshal([]byte(d.String()), object) != nil {
			return c
		}
		object.SetNamespace(namespace)
	}
	switch object := object.(type) {
	case *v1alpha1.Calendar:
		c.add(check.Calendar(object, w.At))
	case *v1alpha1.Connection:
		c.add(connections.Check(object))
	case v1alpha1.Feed:
		stored := adoptStored(object, w)
		if ds, ok := object.(*v1alpha1.Datasource); ok && stored != nil && lastRefresh != nil && strings.Contains(d.String(), "last_refresh") {
			var err error
			if ds.Status.LastRefresh, err = lastRefresh(stored.(*v1alpha1.Datasource)); err != nil {
				c.notes = append(c.notes, Note{Level: levelWarning, Text: "the previews lack the table's last_refresh: " + err.Error()})
			}
		}
		c.feed = object
		c.add(check.Feed(object, stored, w))
	}
	return c
}

// add leaves out the faults of fields that have one already.
func (c *checked) add(verdict findings.Verdict) {
	refused := map[string]bool{}
	for _, note := range c.notes {
		refused[note.path] = true
	}
	for _, fault := range verdict.Faults {
		if !refused[fault.Field] && !refused[strings.TrimSuffix(fault.Field, ".name")] {
			c.notes = append(c.notes, Note{levelFault, fault.ErrorBody(), fault.Field})
		}
	}
	for _, preview := range verdict.Previews {
		c.notes = append(c.notes, Note{levelPreview, preview.Text, preview.Field})
	}
	for _, warning := range verdict.Warnings {
		path, text, _ := strings.Cut(warning, ": ")
		c.notes = append(c.notes, Note{levelWarning, text, path})
	}
	c.absent = verdict.Absent
}

var saysNow = lazy.Regexp(`^(a run )?now(:| would fail:)`)

// dateWith has the previews and the warnings name a time that is not the present.
func (c *checked) dateWith(at time.Time) {
	for i, note := range c.notes {
		c.notes[i].Text = saysNow().ReplaceAllString(note.Text, "${1}"+at.Format("at 2006-01-02 15:04")+"${2}")
	}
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
