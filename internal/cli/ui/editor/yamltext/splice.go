package yamltext

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const step = 2

// at returns the collection that holds a path's value, and its index there. Both are written where the path leads.
func (e *editor) at(path Path) (parent *yaml.Node, i int, ok bool) {
	if parent = e.Find(path.Parent()); parent != nil && !e.isBroken && !e.IsShared(path.Parent()) {
		if i = place(parent, path.last()); i >= 0 {
			return parent, i, true
		}
	}
	e.isBroken = true
	return nil, 0, false
}

// replace keeps the value's anchor, the comment at the end of its first line, and the way in which a text was quoted.
func (e *editor) replace(path Path, value *yaml.Node) {
	parent, i, ok := e.at(path)
	if !ok || e.reword(path, value) {
		return
	}
	old, indent := parent.Content[i], e.column(e.entryStart(parent, i))+step
	head := edit{start: e.start(old), end: e.end(old)}
	if isAbsent(old) || isBlockCollection(old) {
		head.start, head.end = e.lead(parent, i), e.lead(parent, i)
	} else if old.Style&yaml.TaggedStyle == 0 {
		head.start = e.body(old)
	}
	below := edit{start: e.lineEnd(head.end), end: e.lineEnd(head.end)}
	switch {
	case isBlockText(old):
		head.end = e.past(blockHeader, e.body(old))
		below = edit{start: e.lineEnd(head.end), end: e.end(old)}
		if strings.TrimSpace(old.Value) != "" {
			first := len(e.text) - len(strings.TrimLeft(e.text[below.start:], " \n"))
			indent = e.column(first)
		}
	case isBlockCollection(old) && e.start(old.Content[0]) < below.start: // It begins on its dash's line.
		head.end = e.end(old)
		below.start, below.end = e.lineEnd(head.end), e.lineEnd(head.end)
	case isBlockCollection(old):
		below.end = e.lineEnd(e.end(old))
	}
	w := writer{oneLine: e.oneLine || isFlow(parent) || isFlow(old) && len(old.Content) > 0, style: old.Style}
	head.text, below.text = w.write(value, indent)
	if head.text == "" {
		head.start = len(strings.TrimRight(e.text[:head.start], " "))
	} else if head.start == head.end || isBlockCollection(old) {
		head.text = " " + head.text
	}
	e.apply(head, below)
}

// reword changes only what differs in a folded text, since its value does not say where its lines break. It reports whether it could.
func (e *editor) reword(path Path, value *yaml.Node) bool {
	old := e.Find(path)
	if old.Style&yaml.FoldedStyle == 0 || e.oneLine {
		return false
	}
	head, tail := commonEnds(old.Value, value.Value)
	offset := func(before string) int {
		at := e.pastWords(e.lineEnd(e.body(old)), before)
		if before == "" || strings.HasSuffix(before, " ") {
			return len(e.text) - len(strings.TrimLeft(e.text[at:], " \n"))
		}
		return at
	}
	trial := *e
	trial.apply(edit{offset(old.Value[:head]), offset(old.Value[:len(old.Value)-tail]), value.Value[head : len(value.Value)-tail]})
	if after := trial.Find(path); trial.isBroken || after == nil || !isSame(after, value) {
		return false
	}
	*e = trial
	return true
}

// insert adds a key at the end of its mapping, or an item before the one that has its index.
func (e *editor) insert(path Path, value *yaml.Node) {
	parent := e.Find(path.Parent())
	if e.isBroken = e.isBroken || e.IsShared(path.Parent()); e.isBroken {
		return
	}
	single, before := &yaml.Node{Kind: parent.Kind, Content: []*yaml.Node{Text(path.last()), value}}, len(parent.Content)
	if parent.Kind == yaml.SequenceNode {
		single.Content = single.Content[1:]
		before, _ = strconv.Atoi(path.last()) // Set has refused any other.
	}
	if len(parent.Content) == 0 && len(path) > 1 && isFlow(parent) && e.end(parent) == e.body(parent)+len("[]") && parent.Kind == yaml.SequenceNode {
		e.replace(path.Parent(), single)
		return
	}
	if isFlow(parent) {
		entry := oneLine(single, 0)
		e.insertInBrackets(parent, before, entry[1:len(entry)-1])
		return
	}
	first := e.entryStart(parent, len(single.Content)-1)
	_, lines := writer{oneLine: e.oneLine}.block(single, e.column(first))
	if before > 0 {
		at := e.lineEnd(e.end(parent.Content[before-1]))
		e.apply(edit{at, at, lines})
		return
	}
	if !e.beginsLine(first) {
		e.apply(edit{first, first, strings.TrimSpace(lines) + "\n" + strings.Repeat(" ", e.column(first))})
		return
	}
	at := e.above(first) // The comments above the first item stay with it.
	e.apply(edit{at, at, lines})
}

func (e *editor) insertInBrackets(parent *yaml.Node, before int, entry string) {
	at := e.body(parent) + 1
	if before > 0 {
		at, entry = e.end(parent.Content[before-1]), ", "+entry
	} else if len(parent.Content) > 0 {
		at, entry = e.start(parent.Content[0]), entry+", "
	}
	e.apply(edit{at, at, entry})
}

func (e *editor) remove(path Path) {
	parent, i, ok := e.at(path)
	if !ok {
		return
	}
	start, end := e.entryStart(parent, i), e.end(parent.Content[i])
	switch {
	case isFlow(parent):
		e.removeInBrackets(start, end)
	case len(path) > 1 && (len(parent.Content) == 1 || parent.Kind == yaml.MappingNode && len(parent.Content) == 2):
		e.empty(path.Parent(), start, end)
	case e.beginsLine(start):
		e.apply(edit{start: e.lineStart(start), end: min(e.lineEnd(end)+1, len(e.text))})
	default: // It follows a dash, and what comes next moves up.
		e.apply(edit{start: start, end: len(e.text) - len(strings.TrimLeft(e.text[e.lineEnd(end):], " \n"))})
	}
}

// empty removes a collection's only entry, which lies from start to end. Without brackets, it would become null.
func (e *editor) empty(path Path, start, end int) {
	parent, i, ok := e.at(path)
	if !ok {
		return
	}
	brackets := oneLine(&yaml.Node{Kind: parent.Content[i].Kind}, 0)
	if lead := e.lead(parent, i); e.beginsLine(start) {
		e.apply(edit{lead, lead, " " + brackets}, edit{start: e.lineStart(start) - 1, end: e.lineEnd(end)})
	} else {
		e.apply(edit{start, end, brackets})
	}
}

// removeInBrackets also removes one comma, and no comment.
func (e *editor) removeInBrackets(start, end int) {
	before := strings.TrimRight(e.text[:start], " ")
	switch comma, hasComma := e.pastComma(end); {
	case strings.HasSuffix(before, ","):
		e.apply(edit{start: len(before) - 1, end: end})
	case hasComma && e.text[end:comma] == "," && e.beginsLine(start) && e.lineEnd(comma) == comma:
		e.apply(edit{start: e.lineStart(start) - 1, end: comma})
	case hasComma:
		e.apply(edit{start: start, end: end}, edit{start: comma - 1, end: len(e.text) - len(strings.TrimLeft(e.text[comma:], " "))})
	default:
		e.apply(edit{start: start, end: end})
	}
}
