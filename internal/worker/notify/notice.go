package notify

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/plan"
)

// notice is a Message with its feed. Its JSON is the body that programs get.
type notice struct {
	v1alpha1.Message
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Summary holds nothing that a sender of files can choose, so it is safe where markup counts.
	Summary string `json:"summary"`
	Command string `json:"command,omitempty"`
}

func noticeOf(p *plan.Plan) notice {
	n := notice{Message: *p.Run.Message, Kind: v1alpha1.KindDatasource, Namespace: p.Namespace, Name: p.Name}
	if p.Output != nil {
		n.Kind = v1alpha1.KindOutput
	}
	var changes []string
	if days := datesOf(n.Started); len(days) > 0 {
		changes = append(changes, "trouble on "+oneOrCount(days))
		verb := "repair"
		if n.onlyWaits() {
			verb = "runs"
		}
		n.Command = fmt.Sprintf("kubectl daybook %s %s/%s -n %s", verb, strings.ToLower(n.Kind), n.Name, n.Namespace)
		if len(days) == 1 && !n.onlyWaits() {
			n.Command += " --day " + days[0]
		}
		if p.Run.Name == "" { // No cluster made the Plan.
			n.Command += " -f FILE"
		}
	}
	if days := datesOf(n.Ended); len(days) > 0 {
		changes = append(changes, "trouble is over for "+oneOrCount(days))
	}
	n.Summary = fmt.Sprintf("%s %s/%s: %s", n.Kind, n.Namespace, n.Name, strings.Join(changes, "; "))
	return n
}

// onlyWaits reports that all the new trouble is a Run's wait, which no repair can pass.
func (n notice) onlyWaits() bool {
	return !slices.ContainsFunc(n.Started, func(group v1alpha1.DayGroup) bool { return group.State != string(book.Pending) })
}

func datesOf(groups []v1alpha1.DayGroup) (dates []string) {
	for _, group := range groups {
		dates = append(dates, group.Days...)
	}
	return dates
}

func oneOrCount(dates []string) string {
	if len(dates) == 1 {
		return dates[0]
	}
	return fmt.Sprintf("%d days", len(dates))
}

// paragraphs returns the message for people.
func (n notice) paragraphs() []string {
	text := []string{n.Summary}
	for _, group := range n.Started {
		line := listDates(group.Days) + ": " + cmp.Or(group.State, "in trouble, for several causes")
		if group.Cause != "" {
			line += ": " + inert(group.Cause)
		}
		text = append(text, line)
	}
	for _, group := range n.Ended {
		text = append(text, listDates(group.Days)+": now "+group.State)
	}
	switch {
	case n.Command == "":
	case n.onlyWaits():
		text = append(text, "Its Run goes on waiting. To see it: "+n.Command)
	default:
		text = append(text, "To put it right: "+n.Command)
	}
	return append(text, "As of "+n.Time.UTC().Format(time.RFC3339))
}

func listDates(dates []string) string {
	const shown = 7
	if len(dates) <= shown {
		return strings.Join(dates, ", ")
	}
	return fmt.Sprintf("%d days between %s and %s", len(dates), slices.Min(dates), slices.Max(dates))
}

var (
	// markup is what Slack or Teams may act on even in plain text.
	markup = strings.NewReplacer("<", "‹", ">", "›", "{{", "{ {", "@", "(at)", "://", "[:]//")
	webDot = lazy.Regexp(`(?i)(www)\.`)
)

// inert keeps a file's name from becoming a mention or a link.
func inert(text string) string { return webDot().ReplaceAllString(markup.Replace(text), "$1[.]") }

// element is a part of a Slack message or of an Adaptive Card.
type element[Text any] struct {
	Type string `json:"type"`
	Text Text   `json:"text"`
}

func (n notice) body(format v1alpha1.WebhookFormat) ([]byte, error) {
	switch format {
	case v1alpha1.WebhookSlack:
		return n.forSlack()
	case v1alpha1.WebhookTeams:
		return n.forTeams()
	default:
		return json.Marshal(n)
	}
}

// forSlack uses plain_text blocks, which have no markup. With blocks, text is only shown in a notification.
func (n notice) forSlack() ([]byte, error) {
	type plainText struct {
		element[string]
		Emoji bool `json:"emoji"`
	}
	var blocks []element[plainText]
	for _, text := range n.paragraphs() {
		blocks = append(blocks, element[plainText]{"section", plainText{element: element[string]{"plain_text", text}}})
	}
	return json.Marshal(struct {
		Text   string               `json:"text"`
		Blocks []element[plainText] `json:"blocks"`
	}{n.Summary, blocks})
}

// forTeams uses an Adaptive Card's RichTextBlock, which unlike its TextBlock has no Markdown.
func (n notice) forTeams() ([]byte, error) {
	type block struct {
		Type    string            `json:"type"`
		Inlines []element[string] `json:"inlines"`
	}
	var blocks []block
	for _, text := range n.paragraphs() {
		blocks = append(blocks, block{"RichTextBlock", []element[string]{{"TextRun", text}}})
	}
	body, err := json.Marshal(blocks)
	return fmt.Appendf(nil, `{"type":"message","attachments":[{"contentType":"application/vnd.microsoft.card.adaptive","contentUrl":null,`+
		`"content":{"$schema":"http://adaptivecards.io/schemas/adaptive-card.json","type":"AdaptiveCard","version":"1.2","body":%s}}]}`, body), err
}
