package editor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/ui/editor/yamltext"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/connections"
)

// The blocks of which a spec has exactly one, each with the JSON that it starts as.
var (
	sources      = []string{"files", "api", "database"}
	destinations = []string{"file", "dataset", "email", "database"}
	newBlocks    = map[string]map[string]string{
		v1alpha1.KindDatasource: {"files": `{"connectionRef": {}, "pattern": "*.csv"}`, "api": `{"connectionRef": {}}`, "database": `{"connectionRef": {}}`},
		v1alpha1.KindOutput: {
			"file":     `{"connectionRef": {}, "name": "{flow}_{today:yyyyMMdd}.csv"}`,
			"dataset":  `{"connectionRef": {}, "prefix": "{flow}"}`,
			"email":    `{"connectionRef": {}, "subject": "{flow} for {today}", "attachment": "{flow}_{today:yyyyMMdd}.xlsx"}`,
			"database": `{"connectionRef": {}, "mode": "Insert"}`,
		},
	}
	operators = []string{
		string(v1alpha1.Equals), string(v1alpha1.NotEquals), string(v1alpha1.LessThan), string(v1alpha1.AtMost), string(v1alpha1.GreaterThan),
		string(v1alpha1.AtLeast), string(v1alpha1.In), string(v1alpha1.IsNull), string(v1alpha1.IsNotNull),
	}
)

// layout says which fields a draft's form has. The others are set in the YAML.
type layout struct {
	*document
	world check.World
}

func (l layout) sections() []Section {
	name := text("metadata.name", "Name", "")
	var sections []Section
	switch l.text("kind") {
	case v1alpha1.KindCalendar:
		sections = []Section{{"Calendar", append([]*Field{name}, l.described("spec.holidays", "spec.weekend", "spec.closed", "spec.open")...)}}
	case v1alpha1.KindConnection:
		sections = l.connection(name)
	default:
		sections = l.feed(name)
	}
	for _, f := range flatten(sections) {
		f.kept = cmp.Or(f.kept, yamltext.ParsePath(f.Path)[0])
	}
	return sections
}

func (l layout) connection(name *Field) []Section {
	var kinds []string
	for _, kind := range connections.Kinds {
		kinds = append(kinds, string(kind.Type))
	}
	return []Section{
		{"Connection", append([]*Field{name}, l.described("spec.secretRef")...)},
		{"Server", l.block("Kind", kinds, func(block string) []*Field { return l.described("spec." + block) })},
		{"Proxy", l.described("spec.proxy")},
		{"More", l.described("spec.maxConcurrentRuns", "spec.caBundle")},
	}
}

func (l layout) feed(name *Field) []Section {
	zone := &Field{Path: "spec.timeZone", Label: "Time zone", Control: controlZone}
	calendar := text("spec.calendarRef.name", "Calendar", "For business days and bd; Monday to Friday if empty")
	calendar.Options = slices.Sorted(maps.Keys(l.world.Calendars))
	when := append([]*Field{
		text("spec.schedule", "Schedule", "Five cron fields, or @daily"), choice("spec.runOn", "Only on", "", string(v1alpha1.RunOnBusinessDays)), calendar,
	}, l.described("spec.businessDayOfMonth")...)
	parameters := &Field{Path: "spec.parameters", Label: "Parameters", Control: controlLines, Hint: "One on each line: name = value", accepts: builtInNames}
	if l.text("kind") == v1alpha1.KindOutput {
		return []Section{
			{"Output", []*Field{name, zone}},
			{"Destination", l.block("Write to", destinations, l.withConnection)},
			{"When", append(when, &Field{Path: "spec.afterRefresh", Label: "After each refresh of its Datasources", Control: controlCheck})},
			{"Rows", append(l.rowsOfOutput(), l.described("spec.forEach", "spec.ifEmpty", "spec.ifIncomplete")...)},
			{"More values", []*Field{parameters, text("spec.flow", "Flow", "What {flow} gives; the name if empty")}},
		}
	}
	return []Section{
		{"Datasource", []*Field{name, zone, lines("spec.variables", "Variables", "One on each line: day = today-7 .. today, or branch = MI, RM")}},
		{"Source", l.block("Read from", sources, l.withConnection)},
		{"When", append(when, text("spec.initialLastRefresh", "First last_refresh", "If the spec uses it: 2026-01-01, or today-30"))},
		{"Table", []*Field{
			choice("spec.mode", "Mode", "", string(v1alpha1.ModeSnapshot), string(v1alpha1.ModeAppend)),
			lines("spec.keys", "Keys", "One column on each line, such as _file"), l.where(),
		}},
		{"Checks", l.described("spec.expect")},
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

func (l layout) block(label string, names []string, fieldsOf func(block string) []*Field) []*Field {
	chooser := &Field{Path: "spec", Label: label, Control: controlBlock, Options: names, Value: l.chosen}
	if i := slices.IndexFunc(names, func(name string) bool { return l.find("spec."+name) != nil }); i < 0 {
		return []*Field{chooser}
	} else if chooser.Value == "" {
		chooser.Value = names[i]
	}
	return append([]*Field{chooser}, within("spec."+chooser.Value, fieldsOf(chooser.Value))...)
}

// within has the fields keep a block or a row, unless they are in an inner one.
func within(path string, fields []*Field) []*Field {
	for _, f := range flatten([]Section{{Fields: fields}}) {
		f.kept = cmp.Or(f.kept, path)
	}
	return fields
}

// withConnection suggests the Connections that can do a block's work.
func (l layout) withConnection(block string) []*Field {
	needs := map[string]connections.Capability{
		"files": connections.ReadFiles, "api": connections.CallAPI, "file": connections.WriteFiles, "dataset": connections.WriteFiles,
		"email": connections.SendMail, "database": connections.QueryDatabase,
	}
	connection := text("spec."+block+".connectionRef.name", "Connection", "")
	connection.Options = able(l.world, needs[block])
	return append([]*Field{connection}, l.fieldsOf(block, "spec."+block+".")...)
}

func able(w check.World, to connections.Capability) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(w.Connections)), func(name string) bool { return !connections.KindOf(&w.Connections[name].Spec).Has(to) })
}

func (l layout) fieldsOf(block, at string) []*Field {
	switch block {
	case "files":
		return append([]*Field{
			template(at+"folder", "Folder"), template(at+"pattern", "Pattern"),
			choice(at+"missing", "If a value has no file", "", string(v1alpha1.MissingSkip), string(v1alpha1.MissingFail), string(v1alpha1.MissingAllow)),
		}, l.described(at+"ifInvalid", at+"dueBy", at+"markerSuffix")...)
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
		return append([]*Field{
			lines(at+"to", "To", "One address on each line"), template(at+"subject", "Subject"), template(at+"attachment", "Attachment"),
			{Path: at + "body", Label: "Body", Control: controlCode},
		}, l.described(at+"toColumn")...)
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
	list := &Field{Path: path, Label: label, Control: controlRows, Noun: noun, newRow: newRow}
	for i := range l.items(path) {
		row := fmt.Sprintf("%s[%d]", path, i)
		list.Fields = append(list.Fields, &Field{Path: row, Label: fmt.Sprintf("%s %d", noun, i+1), Control: controlRow, Fields: within(row, fieldsOf(row))})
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
