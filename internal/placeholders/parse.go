package placeholders

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"daybook.dev/daybook/internal/lazy"
)

// maxFaults is how many of a template's faults one message lists.
const maxFaults = 5

// Parse parses a template and looks up its names. The error gives each fault with its position and fix.
func (s *Scope) Parse(text string) (*Template, error) {
	t, err := s.parse(text, false)
	if err != nil {
		s.incomplete = true
	}
	return t, err
}

type parser struct {
	scope       *Scope
	template    *Template
	inParameter bool
	faults      []string
	// literal is the text of the last part, while that is literal.
	literal strings.Builder
}

// Abandon notes that a spec has templates that will not be parsed, and so may use any variable.
func (s *Scope) Abandon() { s.incomplete = true }

func (s *Scope) parse(text string, inParameter bool) (*Template, error) {
	if len(text) > MaxTemplate {
		return nil, fmt.Errorf("it holds %d bytes, and the most is %d", len(text), MaxTemplate)
	}
	if err := CheckText(text); err != nil {
		return nil, err
	}
	return s.scan(&Template{text: text, limit: MaxResolved}, inParameter)
}

// scan gives a template the parts of its text.
func (s *Scope) scan(t *Template, inParameter bool) (*Template, error) {
	p, text := parser{scope: s, template: t, inParameter: inParameter}, t.text
	for i := 0; i < len(text) && len(p.faults) < maxFaults; {
		size, err := p.next(i)
		if err != nil {
			p.faults = append(p.faults, at(text, i, err).Error())
		}
		i += size
	}
	if len(p.faults) > 0 {
		return nil, errors.New(strings.Join(p.faults, "; "))
	}
	if !inParameter {
		p.template.Warning = cmp.Or(strayBusinessDate(p.template), leftoverMacro(p.template))
	}
	return p.template, nil
}

// next takes the piece of the text that begins at start, and returns its size.
func (p *parser) next(start int) (int, error) {
	rest := p.template.text[start:]
	switch {
	case strings.HasPrefix(rest, "{{"), strings.HasPrefix(rest, "}}"):
		p.addLiteral(start, rest[:1])
		return 2, nil
	case rest[0] == '}':
		return 1, errors.New("this } closes nothing: write }} for a brace")
	case rest[0] == '{':
		return p.placeholder(start)
	case p.inParameter && opensBusinessDate(rest):
		return p.businessDate(start)
	}
	size := 1 + strings.IndexAny(rest[1:], "{}$")
	if size == 0 {
		size = len(rest)
	}
	p.addLiteral(start, rest[:size])
	return size, nil
}

func (p *parser) addLiteral(start int, text string) {
	t := p.template
	if len(t.parts) == 0 || t.parts[len(t.parts)-1].value != nil {
		t.parts = append(t.parts, part{start: start})
		p.literal.Reset()
	}
	p.literal.WriteString(text)
	t.parts[len(t.parts)-1].literal = p.literal.String()
}

func (p *parser) placeholder(start int) (int, error) {
	before, rest := p.template.text[:start], p.template.text[start+1:]
	end := strings.IndexAny(rest, "{}")
	if end < 0 || rest[end] == '{' {
		return 1, errors.New("this { is not closed: add }, or write {{ for a brace")
	}
	body := strings.TrimSpace(rest[:end])
	value, err := p.reference(body)
	if err != nil && strings.HasSuffix(before, "$") && isBusinessDate(body) {
		err = fmt.Errorf("${%s} works only in parameters: add the line \"p = ${%[1]s}\" to them, and write {p} here", brief(body))
	}
	p.template.parts = append(p.template.parts, part{value: value, start: start})
	return end + 2, err
}

var leadingNamePattern = lazy.Regexp(`^\w*`)

func leadingName(text string) string { return leadingNamePattern().FindString(text) }

// reference parses what stands between a placeholder's braces.
func (p *parser) reference(body string) (*reference, error) {
	head, format, hasFormat := strings.Cut(body, ":")
	name := leadingName(head)
	if name == "" || name[0] <= '9' {
		return nil, fmt.Errorf("{%s} is not a placeholder: write a name, as in {today}, or {{%[1]s}} for the text", brief(body))
	}
	found, err := p.lookUp(name)
	if err != nil {
		return nil, err
	}
	r := &found.reference
	if r.text != nil {
		if body != name {
			return nil, fmt.Errorf("%s is %s, which takes no offset and no format: write {%[1]s}", brief(name), found.what)
		}
		return r, nil
	}
	if r.offsets, err = parseOffsets(head[len(name):]); err != nil {
		return nil, err
	}
	elapsed := anyElapsed(r.offsets)
	if found.isDate && elapsed && !r.varies {
		return nil, noTimeOfDay(name)
	}
	if hasFormat {
		r.layout, err = parseLayout(format, found.isDate && !elapsed)
		r.isEpoch = format == "epoch" || format == "epoch_ms"
	}
	if r.layout == nil {
		r.layout = appendPlain
	}
	return r, err
}

func noTimeOfDay(name string) error {
	return fmt.Errorf("%s is a date, so it cannot move by h, min or s: start from now or start_of_hour", name)
}

// airflowMacro is what is left of {{ ds }} and similar macros once doubled braces are read as single ones.
var airflowMacro = lazy.Regexp(`\{ *((?:(?:next_|prev_|yesterday_|tomorrow_)?ds|ts)(?:_nodash)?|logical_date|execution_date|` +
	`data_interval_(?:start|end)|macros\.\w+) *(?:[|.(][^{}]*)?\}`)

// leftoverMacro warns of an Airflow macro, which is a valid template that gives no date.
func leftoverMacro(t *Template) string {
	for _, p := range t.parts {
		if match := airflowMacro().FindStringSubmatch(p.literal); match != nil {
			return "{{ " + brief(match[1]) + " }} is plain text, not an Airflow macro: write a name such as {yesterday}"
		}
	}
	return ""
}
