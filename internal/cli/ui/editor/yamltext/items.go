package yamltext

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// setItems leaves each comment with its item, whether that stays, moves or is changed.
func (e *editor) setItems(path Path, old, items []*yaml.Node) {
	from := origins(old, items)
	// order has the old index of each item that is in the text, or -1 for a new one.
	var order []int
	for i := range old {
		if slices.Contains(from, i) {
			order = append(order, i)
		} else {
			e.remove(path.then(strconv.Itoa(len(order))))
		}
	}
	for at, item := range items {
		here := path.then(strconv.Itoa(at))
		if from[at] < 0 {
			e.insert(here, item)
			order = slices.Insert(order, at, -1)
			continue
		}
		if other := slices.Index(order, from[at]); other != at {
			e.swap(here, other)
			order[at], order[other] = order[other], order[at]
		}
		e.set(here, item)
	}
}

// origins returns the index of the old item that each new one was, or -1. One that differs from them all is taken for
// a change of the most similar that has gone from between the same neighbours.
func origins(old, items []*yaml.Node) []int {
	from, isTaken := slices.Repeat([]int{-1}, len(items)), make([]bool, len(old))
	for at, item := range items {
		for i := range old {
			if !isTaken[i] && isSame(old[i], item) {
				from[at], isTaken[i] = i, true
				break
			}
		}
	}
	type pair struct{ i, at, likeness int }
	var pairs []pair
	for at, item := range items {
		for i := range old {
			if from[at] < 0 && !isTaken[i] {
				head, tail := commonEnds(cmp.Or(old[i].Value, oneLine(old[i], 0)), cmp.Or(item.Value, oneLine(item, 0)))
				pairs = append(pairs, pair{i, at, 2*head + tail}) // A name comes first, and says most.
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.likeness, a.likeness) })
	for _, p := range pairs {
		crosses := slices.ContainsFunc(from[:p.at], func(i int) bool { return i > p.i }) ||
			slices.ContainsFunc(from[p.at:], func(i int) bool { return i >= 0 && i < p.i })
		if from[p.at] < 0 && !isTaken[p.i] && !crosses {
			from[p.at], isTaken[p.i] = p.i, true
		}
	}
	return from
}

// commonEnds counts the bytes with which two texts begin alike, and those of the rest with which they end alike.
func commonEnds(a, b string) (head, tail int) {
	most := min(len(a), len(b))
	for head < most && a[head] == b[head] {
		head++
	}
	for head+tail < most && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}

// swap exchanges an item with a later one. If both have their lines to themselves, the comments above and after them go too.
func (e *editor) swap(path Path, later int) {
	list, i, ok := e.at(path)
	if !ok {
		return
	}
	first, isFirstAlone := e.partsOf(list, i)
	second, isSecondAlone := e.partsOf(list, later)
	if !isFirstAlone || !isSecondAlone {
		first, second = first[1:2], second[1:2]
	}
	for n := range first {
		first[n].text, second[n].text = e.text[second[n].start:second[n].end], e.text[first[n].start:first[n].end]
	}
	e.apply(slices.Concat(first, second)...)
}

// partsOf returns where the comments above an item are, the item itself, and the rest of its line after any comma.
func (d Document) partsOf(list *yaml.Node, i int) (_ []edit, isAlone bool) {
	start, end := d.entryStart(list, i), d.end(list.Content[i])
	top := d.above(start)
	if i > 0 { // A line in a block of text may look like a comment.
		top = max(top, d.lineEnd(d.end(list.Content[i-1])))
	}
	rest, _ := d.pastComma(end)
	after := strings.TrimSpace(d.text[rest:d.lineEnd(rest)])
	return []edit{{start: top, end: d.lineStart(start) - 1}, {start: start, end: max(start, end)}, {start: rest, end: d.lineEnd(rest)}},
		d.beginsLine(start) && (after == "" || after[0] == '#')
}
