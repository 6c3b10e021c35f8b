package refresh

import (
	"slices"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/duckdb/upsert"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/worker/refresh/expect"
)

// key is spec.keys, resolved against the new rows.
type key struct {
	columns schema.Columns
	// ofItems is set when every column is an added one, such as _file. It holds each item's value, column by column.
	// Such a key replaces old rows even when its item now has none.
	ofItems [][]string
	// narrow is set when such a key is shared by several values, or by files that are not all read. An item then
	// replaces only the rows of its own value or file, so that those of a late, archived or bad one stay.
	narrow *upsert.Narrowing
	// params are set when a dated key of rows is shared by several values. A new row then replaces only rows of the
	// values that are read, which loaded holds column by column.
	params schema.Columns
	loaded [][]string
	// findsRepeats says that new rows with the same key must be looked for.
	findsRepeats bool
}

// narrows reports whether a variable is a list whose values each keep their own rows under a dated key that lacks it.
// A key is meant to replace the rows of the ranges that it lacks, and with no date those of other days.
func narrows(t Task, param schema.Column) bool {
	return param.Type == schema.Text && !t.Spec.HasKey(param.Name) &&
		slices.ContainsFunc(t.Resolved.Params, func(c schema.Column) bool { return c.Type != schema.Text && t.Spec.HasKey(c.Name) })
}

// IsKeyedByValues reports whether the keys are all _param_ columns.
func (t Task) IsKeyedByValues() bool {
	return len(t.Spec.Keys) > 0 && !slices.ContainsFunc(t.Spec.Keys, func(key string) bool { return t.Resolved.Params.Index(key) < 0 })
}

func resolveKey(t Task, all schema.Columns, listing Listing, batch Batch) (k key, _ error) {
	spec := t.Spec
	for i, name := range spec.Keys {
		position := all.Index(name)
		if position < 0 || strings.HasPrefix(schema.Fold(name), schema.ParamPrefix) && batch.Added.Index(name) < 0 {
			return key{}, fault.Permanentf("spec.keys[%d]: the new rows have no column %s: the columns are %s", i, name, strings.Join(all.Names(), ", "))
		}
		if err := checkRenamed(t, name); err != nil {
			return key{}, fault.Permanentf("spec.keys[%d]: %w", i, err)
		}
		if k.columns.Index(name) < 0 {
			k.columns = append(k.columns, all[position])
		}
	}
	namesItems := k.columns.Index(schema.FileColumn) >= 0 || t.IsKeyedByValues() // Its rows are meant to share it.
	k.findsRepeats = !namesItems || check.RepeatedKeys(spec) != v1alpha1.RepeatedKeysKeepAll
	if slices.ContainsFunc(k.columns, func(c schema.Column) bool { return batch.Added.Index(c.Name) < 0 }) {
		isShared := slices.ContainsFunc(t.Resolved.Params, func(c schema.Column) bool { return narrows(t, c) })
		if isShared && check.RepeatedKeys(spec) != v1alpha1.RepeatedKeysKeepLast {
			for _, c := range t.Resolved.Params {
				if narrows(t, c) || t.Spec.HasKey(c.Name) {
					k.params = append(k.params, all[all.Index(c.Name)])
				}
			}
			k.loaded = valuesOf(batch, k.params)
		}
		return k, nil
	}
	k.ofItems = valuesOf(batch, k.columns)
	if t.IsKeyedByValues() {
		k.narrow = narrowing(t, all, listing, batch)
	}
	return k, nil
}

// checkRenamed refuses a key whose variable seems to have been renamed. No old row has it, so none would be replaced.
func checkRenamed(t Task, name string) error {
	if t.IsSnapshot() || t.Plan.Run.Force || t.State.Rows == 0 || t.Resolved.Params.Index(name) < 0 || t.Columns.Index(name) >= 0 {
		return nil
	}
	for _, c := range t.Columns {
		if strings.HasPrefix(schema.Fold(c.Name), schema.ParamPrefix) && t.Resolved.Params.Index(c.Name) < 0 {
			return fault.Permanentf("the table's rows have %s and no %s, so a day that is read again would be there twice: "+
				"give the variable its old name back, or set force (--force) if no day is", c.Name, name)
		}
	}
	return nil
}

// valuesOf returns each item's value, column by column.
func valuesOf(batch Batch, columns schema.Columns) (all [][]string) {
	for _, c := range columns {
		position, values := batch.Added.Index(c.Name), make([]string, len(batch.Origins))
		for item, origin := range batch.Origins {
			values[item] = origin.Values[position]
		}
		all = append(all, values)
	}
	return all
}

// narrowing returns nil if the key needs none. A file that is left out narrows any key.
func narrowing(t Task, all schema.Columns, listing Listing, batch Batch) *upsert.Narrowing {
	var n upsert.Narrowing
	for _, c := range t.Resolved.Params {
		if narrows(t, c) {
			n.Columns = append(n.Columns, all[all.Index(c.Name)])
		}
	}
	keyOf := func(combination int) (values string) {
		for i, c := range t.Resolved.Params {
			if narrows(t, c) || t.Spec.HasKey(c.Name) {
				values += t.Resolved.Combinations[combination].Values[i] + "\x00"
			}
		}
		return values
	}
	isPartial := map[string]bool{}
	for combination, look := range listing.Looks {
		if look.IsPartial && t.Spec.Files != nil {
			isPartial[keyOf(combination)] = true
		}
	}
	if len(n.Columns)+len(isPartial) == 0 {
		return nil
	}
	if n.Values = valuesOf(batch, n.Columns); t.Spec.Files != nil {
		n.File = all[all.Index(schema.FileColumn)]
		n.Files = valuesOf(batch, schema.Columns{n.File})[0]
	}
	for _, origin := range batch.Origins {
		n.FileOnly = append(n.FileOnly, isPartial[keyOf(origin.Combination)])
	}
	return &n
}

// groups returns the items that share each value of a key of items. held counts each item's old rows, and may be nil.
func (k key) groups(held []int64) (groups []expect.Key) {
	positions, columns, values := map[string]int{}, k.columns, k.ofItems
	if k.narrow != nil {
		columns, values = slices.Concat(columns, k.narrow.Columns), slices.Concat(values, k.narrow.Values)
	}
	for item := range k.ofItems[0] {
		pairs := make([]string, len(columns))
		for c, column := range columns {
			pairs[c] = column.Name + "=" + values[c][item]
		}
		name := strings.Join(pairs, ", ")
		isAlone := k.columns.Index(schema.FileColumn) >= 0 || k.narrow != nil && k.narrow.FileOnly[item]
		if _, known := positions[name]; !known || isAlone {
			var group expect.Key
			if !isAlone {
				group.Name = name
			}
			if held != nil {
				group.Held = held[item]
			}
			positions[name], groups = len(groups), append(groups, group)
		}
		groups[positions[name]].Sources = append(groups[positions[name]].Sources, item)
	}
	return groups
}
