package editor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan/check"
)

// The blocks of which a spec has exactly one, each with the JSON that it starts as.
var (
	sources      = []string{"files", "api", "database"}
	destinations = []string{"file", "dataset", "email", "database"}
	newBlocks    = map[string]string{
		"files":    `{"connectionRef": {}, "pattern": "*.csv"}`,
		"api":      `{"connectionRef": {}}`,
		"file":     `{"connectionRef": {}, "name": "{flow}_{today:yyyyMMdd}.csv"}`,
		"dataset":  `{"connectionRef": {}, "prefix": "{flow}"}`,
		"email":    `{"connectionRef": {}, "subject": "{flow} for {today}", "attachment": "{flow}_{today:yyyyMMdd}.xlsx"}`,
		"database": `{"connectionRef": {}, "mode": "Insert"}`,
	}
	operators = []string{
		string(v1alpha1.Equals), string(v1alpha1.NotEquals), string(v1alpha1.LessThan), string(v1alpha1.AtMost), string(v1alpha1.GreaterThan),
		string(v1alpha1.AtLeast), string(v1alpha1.In), string(v1alpha1.IsNull), string(v1alpha1.IsNotNull),
	}
)

// layout says which fields a draft's form has. The others are set in the YAML.
type layout struct {
	document
	world check.World
}

func (l layout) sections() []Section {
	name := text("metadata.name", "Name", "")
	zone := &Field{Path: "spec.timeZone", Label: "Time zone", Control: controlZone}
	schedule := text("spec.schedule", "Schedule", "Five cron fields, or @daily")
	runOn := choice("spec.runOn", "Only on", "", string(v1alpha1.RunOnBusinessDays))
	calendar := text("spec.calendarRef.name", "Calendar", "For business days and bd; Monday to Friday if empty")
	calendar.Options, calendar.optional = slices.Sorted(maps.Keys(l.world.Calendars)), "spec.calendarRef"
	parameters := &Field{Path: "spec.parameters", Label: "Parameters", Control: controlLines, Hint: "One on each line: name = value", accepts: builtInNames}
	if l.text("kind") == v1alpha1.KindOutput {
		return []Section{
			{"Output", []*Field{name, zone}},
			{"Destination", l.block("Write to", destinations)},
			{"When", []*Field{schedule, runOn, calendar, {Path: "spec.afterRefresh", Label: "After each refresh of its Datasources", Control: controlCheck}}},
			{"Rows", l.rowsOfOutput()},
			{"More values", []*Field{parameters, text("spec.flow", "Flow", "What {flow} gives; the name if empty")}},
		}
	}
	return []Section{
		{"Datasource", []*Field{name, zone, lines("spec.variables", "Variables", "One on each line: day = today-7 .. today, or branch = MI, RM")}},
		{"Source", l.block("Read from", sources)},
		{"When", []*Field{schedule, runOn, calendar, text("spec.initialLastRefresh", "First last_refresh", "If the spec uses it: 2026-01-01, or today-30")}},
		{"Table", []*Field{
			choice("spec.mode", "Mode", "", string(v1alpha1.ModeSnapshot), string(v1alpha1.ModeAppend)),
			lines("spec.keys", "Keys", "One column on each line, such as _file"), l.where(),
		}},
		{"More values", []*Field{parameters}},
	}
}

func (l layout) rowsOfOutput() []*Field {
	return []*Field{
		l.rows("spec.from", "From", "Datasource", `{}`, func(row string) []*Field {
			name := text(row+".name", "Datasource", "")
			name.Options = slices.Sorted(maps.Keys(l.world.Datasources))
			return []*Field{name, text(row+".as", "As", "")}
		}),
		{Path: "spec.query", Label: "Query", Control: controlCode, Hint: "One SELECT; needed for several Datasources"},
		l.where(), lines("spec.select", "Columns", "One on each line; all if empty"), l.pairs("spec.set", "Constant columns", "column"),
	}
}

func (l layout) block(label string, names []string) []*Field {
	chooser := &Field{Path: "spec", Label: label, Control: controlBlock, Options: names}
	i := slices.IndexFunc(names, func(name string) bool { return l.find("spec."+name) != nil })
	if i < 0 {
		return []*Field{chooser}
	}
	chooser.Value = names[i]
	at := "spec." + names[i] + "."
	connection := text(at+"connectionRef.name", "Connection", "")
	connection.Options = slices.Sorted(maps.Keys(l.world.Connections))
	return append([]*Field{chooser, connection}, l.fieldsOf(names[i], at)...)
}

func (l layout) fieldsOf(block, at string) []*Field {
	switch block {
	case "files":
		return []*Field{
			template(at+"folder", "Folder"), template(at+"pattern", "Pattern"),
			choice(at+"missing", "If a value has no file", "", string(v1alpha1.MissingSkip), string(v1alpha1.MissingFail), string(v1alpha1.MissingAllow)),
		}
	case "api":
		return []*Field{
			choice(at+"method", "Method", "", "GET", "POST"), template(at+"path", "Path"),
			l.pairs(at+"query", "Query", "parameter"), l.pairs(at+"headers", "Headers", "header"),
			{Path: at + "body", Label: "Body", Control: controlJSON, Hint: "JSON, with placeholders inside its strings", accepts: allNames},
			text(at+"response.records", "Records", "Where the answer holds them, such as data.items"),
		}
	case "file":
		return []*Field{template(at+"folder", "Folder"), template(at+"name", "File name")}
	case "dataset":
		return []*Field{template(at+"prefix", "Prefix"), lines(at+"partitionBy", "Partition by", "One column on each line")}
	case "email":
		return []*Field{
			lines(at+"to", "To", "One address on each line"), template(at+"subject", "Subject"), template(at+"attachment", "Attachment"),
			{Path: at + "body", Label: "Body", Control: controlCode},
		}
	default:
		if l.text("kind") == v1alpha1.KindDatasource {
			return []*Field{{Path: at + "query", Label: "Query", Control: controlCode, Hint: "One SELECT, with $name for a variable or a parameter"}}
		}
		return []*Field{
			text(at+"table", "Table", "name, or schema.name"),
			choice(at+"mode", "Mode", string(v1alpha1.LoadInsert), string(v1alpha1.LoadReplace), string(v1alpha1.LoadMerge), string(v1alpha1.LoadReplacePartition)),
			lines(at+"keys", "Keys", "For Merge: one column on each line"), lines(at+"partitionBy", "Partition by", "For ReplacePartition: one column on each line"),
		}
	}
}

func (l layout) where() *Field {
	return l.rows("spec.where", "Filters", "filter", `{"operator": "Equals"}`, func(row string) []*Field {
		fields := []*Field{text(row+".column", "Column", ""), choice(row+".operator", "Operator", operators...)}
		operator := l.text(row + ".operator")
		takesList := operator == string(v1alpha1.In)
		if !takesList && !strings.HasSuffix(operator, "Null") || l.find(row+".value") != nil {
			fields = append(fields, template(row+".value", "Value"))
		}
		if takesList || l.find(row+".values") != nil {
			fields = append(fields, &Field{Path: row + ".values", Label: "Values", Control: controlLines, accepts: allNames})
		}
		return fields
	})
}

func (l layout) pairs(path, label, noun string) *Field {
	return l.rows(path, label, noun, `{"name": "", "value": ""}`, func(row string) []*Field {
		value := template(row+".value", "Value")
		value.keepsEmpty = true
		return []*Field{text(row+".name", "Name", ""), value}
	})
}

func (l layout) rows(path, label, noun, newRow string, fieldsOf func(row string) []*Field) *Field {
	list := &Field{Path: path, Label: label, Control: controlRows, Hint: noun, newRow: newRow}
	for i := range l.items(path) {
		row := fmt.Sprintf("%s[%d]", path, i)
		list.Fields = append(list.Fields, &Field{Path: row, Label: fmt.Sprintf("%s %d", noun, i+1), Control: controlRow, Fields: fieldsOf(row)})
	}
	return list
}

func text(path, label, hint string) *Field {
	return &Field{Path: path, Label: label, Control: controlText, Hint: hint}
}

func lines(path, label, hint string) *Field {
	return &Field{Path: path, Label: label, Control: controlLines, Hint: hint}
}

func template(path, label string) *Field {
	return &Field{Path: path, Label: label, Control: controlText, accepts: allNames}
}

func choice(path, label string, options ...string) *Field {
	return &Field{Path: path, Label: label, Control: controlChoice, Options: options}
}
