// Package placeholders is the language of templated fields: {today-1:yyyyMMdd}, variables and parameters.
//
// Declare makes a Scope from a spec's lines, Scope.Parse makes a Template, Scope.Bind works out the
// Values for one Run, and a Template resolves with those. The package reads no clock and does no I/O.
package placeholders

import (
	"errors"
	"fmt"
	"strings"

	"daybook.dev/daybook/internal/lazy"
)

// The most lines that a spec may declare.
const (
	MaxVariables  = 10
	MaxParameters = 50
)

const endSuffix = "_end"

// Declarations are the lines of a spec that give names their values.
type Declarations struct {
	Side               Side
	Variables          []string
	Parameters         []string
	InitialLastRefresh string
}

// Scope holds the names that a spec's templates may use, and notes which of them they do use.
type Scope struct {
	side       Side
	variables  []*variable
	parameters []*parameter
	initial    *bound
	// taken says what each name, in lower case, already is.
	taken map[string]string

	usesLastRefresh bool
	// incomplete is set once a template is refused: it may have meant to use any variable.
	incomplete bool
}

type parameter struct {
	name  string
	line  int
	value *Template
}

// Declare parses a spec's lines. A Scope that comes with faults can parse templates, but cannot be bound.
func Declare(d Declarations) (*Scope, []Fault) {
	s := &Scope{side: d.Side, taken: map[string]string{}}
	for name, b := range builtins {
		if b.on(d.Side) {
			s.taken[name] = "a built-in name"
		}
	}
	faults := s.declareAll(InVariables, d.Variables, MaxVariables, s.declareVariable)
	faults = append(faults, s.declareAll(InParameters, d.Parameters, MaxParameters, s.declareParameter)...)
	if err := s.declareInitial(strings.TrimSpace(d.InitialLastRefresh)); err != nil {
		faults = append(faults, Fault{InInitialLastRefresh, Whole, err})
	}
	return s, faults
}

func (s *Scope) declareAll(section Section, lines []string, limit int, declare func(line int, name, value string) error) []Fault {
	if len(lines) > limit {
		s.incomplete = true
		return []Fault{{section, Whole, fmt.Errorf("there are %d %s, and the most is %d", len(lines), section, limit)}}
	}
	var faults []Fault
	for i, line := range lines {
		name, value, err := SplitLine(line)
		if err == nil {
			err = s.take(name, "declared already, as "+name)
		}
		if err == nil {
			err = declare(i, name, value)
		}
		if err != nil {
			faults = append(faults, Fault{section, i, err})
		}
	}
	return faults
}

var namePattern = lazy.Regexp(`^[A-Za-z_]\w*$`)

// SplitLine returns the two halves of a variable's or a parameter's line.
func SplitLine(line string) (name, value string, err error) {
	name, value, found := strings.Cut(line, "=")
	name = strings.TrimSpace(name)
	if !found {
		return "", "", errors.New("the line has no =: write name = value")
	}
	if !namePattern().MatchString(name) {
		return "", "", fmt.Errorf("%q is not a name: use ASCII letters, digits and _, and do not start with a digit", brief(name))
	}
	return name, strings.TrimSpace(value), nil
}

func (s *Scope) take(name, as string) error {
	key := strings.ToLower(name)
	if what, taken := s.taken[key]; taken {
		return fmt.Errorf("%s is %s: choose another name", brief(name), brief(what))
	}
	s.taken[key] = as
	return nil
}

func (s *Scope) declareVariable(line int, name, value string) error {
	if s.side != Datasource {
		return errors.New("only a Datasource has variables: use a parameter")
	}
	v := &variable{name: name, line: line}
	s.variables = append(s.variables, v)
	err := v.parse(value)
	if err == nil && v.span != nil {
		s.usesLastRefresh = s.usesLastRefresh || v.span.start.isLastRefresh() || v.span.end.isLastRefresh()
		err = s.take(name+endSuffix, "the end of the range "+name)
	}
	v.broken = err != nil
	return err
}

func (s *Scope) declareParameter(line int, name, value string) error {
	template, err := s.parse(value, true)
	s.parameters = append(s.parameters, &parameter{name, line, template})
	if err != nil {
		return fmt.Errorf("in the value of %s, %w", brief(name), err)
	}
	return nil
}

func (s *Scope) declareInitial(text string) error {
	if text == "" {
		return nil
	}
	initial, err := parseBound(text)
	if err == nil && initial.isLastRefresh() {
		err = errors.New("it cannot come from last_refresh: write a date, or a name such as today-30")
	}
	s.initial = &initial
	return err
}

// UsesLastRefresh reports whether a variable, a parameter or a template parsed so far needs last_refresh.
func (s *Scope) UsesLastRefresh() bool { return s.usesLastRefresh }

// Unused returns a fault for each variable that none of the templates parsed so far uses.
func (s *Scope) Unused() []Fault {
	var faults []Fault
	for _, v := range s.variables {
		if !v.used && !v.broken && !s.incomplete {
			name := brief(v.name)
			faults = append(faults, Fault{InVariables, v.line, fmt.Errorf("no template uses the variable %s: write {%[1]s} in one, or remove the line", name)})
		}
	}
	return faults
}

// Kind is the type of a variable's values.
type Kind int

// The kinds. Unknown is that of a line with a fault.
const (
	Unknown Kind = iota
	Text
	Date
	DateTime
)

// Variable describes a declared variable.
type Variable struct {
	Name string
	Kind Kind
}

// Variables returns the variables in the order of their lines.
func (s *Scope) Variables() []Variable {
	described := make([]Variable, len(s.variables))
	for i, v := range s.variables {
		described[i] = Variable{v.name, v.kind()}
	}
	return described
}
