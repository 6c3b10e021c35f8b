package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/cli/flags"
	"daybook.dev/daybook/internal/cli/reference"
	"daybook.dev/daybook/internal/cli/terminal"
	"daybook.dev/daybook/internal/protocol/report"
)

// historyLine is an entry as -o json gives it. Its times are in the feed's zone.
type historyLine struct {
	Day        string    `json:"day"`
	Kind       book.Kind `json:"kind"`
	Run        string    `json:"run"`
	At         time.Time `json:"at,omitzero"`
	Time       time.Time `json:"time"`
	Values     string    `json:"values,omitempty"`
	Name       string    `json:"name"`
	Rows       int64     `json:"rows"`
	Bytes      int64     `json:"bytes"`
	SHA256     string    `json:"sha256"`
	Revision   int       `json:"revision,omitempty"`
	Incomplete bool      `json:"incomplete,omitempty"`
	Recipients []string  `json:"recipients,omitempty"`
	// Snapshots are those that a delivery read, or the one that a refresh made.
	Snapshots []v1alpha1.SnapshotRead `json:"snapshots,omitempty"`
	Cause     string                  `json:"cause,omitempty"`
}

// historian carries out one call of history.
type historian struct {
	placeFlags
	span   flags.Span
	all    bool
	output *string
}

func historyCommand(env Env) *cobra.Command {
	h := &historian{}
	cmd := &cobra.Command{
		Use:   "history [-f FILE...] KIND/NAME",
		Short: "List what a feed has read or sent, from its journal",
		Long: "List each file or call that a Datasource has read, or each delivery of an Output. On a cluster a pod reads the\n" +
			"journal, and passes it through its log as for show.",
		Example: `  kubectl daybook history datasource/sales --from 2026-10-16 --to 2026-10-17
  kubectl daybook history output/daily-sales -o csv > sent.csv
  kubectl daybook history -f sales.yaml sales --all`,
		RunE: h.run,
	}
	h.register(cmd, env, "")
	h.span.Register(cmd)
	h.output = flags.Output(cmd, "table", "csv", "json")
	cmd.Flags().BoolVar(&h.all, "all", false, "also list missing, bad and unchanged files, failures and all other entries")
	return cmd
}

func (h *historian) run(cmd *cobra.Command, args []string) error {
	first, last, err := h.span.Days()
	if err != nil {
		return err
	}
	where, names, err := h.open(cmd, args)
	if err = cmp.Or(err, oneArgument("KIND/NAME")(cmd, names)); err != nil {
		return err
	}
	feed, err := where.find(cmd.Context(), names[0], "")
	if err != nil {
		return err
	}
	out := bufio.NewWriter(h.env.Out)
	printer := map[string]historyPrinter{"table": &historyTable{env: h.env}, "csv": &historyCSV{w: csv.NewWriter(out)}, "json": &historyJSON{w: out}}[*h.output]
	zone := zoneOf(feed)
	if err := where.history(cmd.Context(), feed, first, last, func(e report.Entry) error {
		if !h.all && (e.ForEach != "" || e.Kind != book.Loaded && e.Kind != book.Delivered && e.Kind != book.RolledBack) {
			return nil
		}
		return printer.add(historyLineOf(feed, e, zone))
	}); err != nil {
		return fmt.Errorf("%s: %w", reference.To(feed), err)
	}
	return errors.Join(printer.end(), out.Flush())
}

func historyLineOf(feed v1alpha1.Feed, e report.Entry, zone *time.Location) historyLine {
	line := historyLine{
		Day: e.Day, Kind: e.Kind, Run: e.Run, At: e.At.In(zone), Time: e.Time.In(zone), Values: e.Value, Name: e.Name, Rows: e.Rows, Bytes: e.Bytes,
		SHA256: e.SHA256, Revision: e.Revision, Incomplete: e.Incomplete, Recipients: e.Recipients, Cause: e.Cause,
	}
	for _, read := range e.Reads {
		line.Snapshots = append(line.Snapshots, v1alpha1.SnapshotRead{Datasource: read.Datasource, Snapshot: read.Snapshot})
	}
	if e.Snapshot != "" {
		line.Snapshots = append(line.Snapshots, v1alpha1.SnapshotRead{Datasource: feed.GetName(), Snapshot: e.Snapshot})
	}
	return line
}

func formatTime(t time.Time, layout string) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(layout)
}

// historyPrinter writes lines in the form that -o names.
type historyPrinter interface {
	add(historyLine) error
	end() error
}

type historyTable struct {
	env  Env
	rows []terminal.Row
}

func (t *historyTable) add(l historyLine) error {
	detail := []string{l.Values, "", "", "", l.Cause}
	if l.Revision > 1 {
		detail[1] = fmt.Sprint("revision ", l.Revision)
	}
	if l.Incomplete {
		detail[2] = "incomplete"
	}
	if len(l.Recipients) > 0 {
		detail[3] = "to " + strings.Join(l.Recipients, ", ")
	}
	count := func(n int64) string {
		if n == 0 && l.Kind != book.Loaded && l.Kind != book.Delivered {
			return ""
		}
		return strconv.FormatInt(n, 10)
	}
	t.rows = append(t.rows, terminal.Row{Cells: []string{
		l.Day, formatTime(l.At, minuteLayout), string(l.Kind), l.Name, count(l.Rows), count(l.Bytes), fmt.Sprintf("%.12s", l.SHA256),
		strings.Join(slices.DeleteFunc(detail, func(part string) bool { return part == "" }), "; "),
	}})
	return nil
}

func (t *historyTable) end() error {
	if len(t.rows) == 0 {
		fmt.Fprintln(t.env.Err, "No entries found.")
		return nil
	}
	terminal.PrintTable(t.env.out, slices.Insert(t.rows, 0, terminal.Row{Cells: []string{"DAY", "AT", "KIND", "NAME", "ROWS", "BYTES", "SHA256", "DETAIL"}}))
	return nil
}

type historyCSV struct {
	w        *csv.Writer
	hasBegun bool
}

func (c *historyCSV) begin() {
	if !c.hasBegun {
		// An error stays in the writer, for the next line or the end.
		_ = c.w.Write(strings.Fields("day kind run at time values name rows bytes sha256 revision incomplete recipients snapshots cause"))
	}
	c.hasBegun = true
}

func (c *historyCSV) add(l historyLine) error {
	var snapshots []string
	for _, read := range l.Snapshots {
		snapshots = append(snapshots, read.Datasource+"="+read.Snapshot)
	}
	cells := []string{
		l.Day, string(l.Kind), l.Run, formatTime(l.At, time.RFC3339), l.Time.Format(time.RFC3339), l.Values, l.Name, fmt.Sprint(l.Rows), fmt.Sprint(l.Bytes),
		l.SHA256, "", strconv.FormatBool(l.Incomplete), strings.Join(l.Recipients, ", "), strings.Join(snapshots, ", "), l.Cause,
	}
	if l.Revision > 0 {
		cells[10] = strconv.Itoa(l.Revision)
	}
	for i := range cells {
		cells[i] = terminal.AsText(cells[i])
	}
	c.begin()
	return c.w.Write(cells)
}

func (c *historyCSV) end() error {
	c.begin()
	c.w.Flush()
	return c.w.Error()
}

// historyJSON writes a list as its items come, since a journal may hold millions.
type historyJSON struct {
	w         io.Writer
	separator string
}

func (j *historyJSON) add(l historyLine) error {
	var item bytes.Buffer
	if err := terminal.PrintData(&item, "json", l); err != nil {
		return err
	}
	_, err := fmt.Fprint(j.w, cmp.Or(j.separator, "["), "\n  ", strings.ReplaceAll(strings.TrimSpace(item.String()), "\n", "\n  "))
	j.separator = ","
	return err
}

func (j *historyJSON) end() error {
	_, err := fmt.Fprintln(j.w, map[string]string{"": "[]", ",": "\n]"}[j.separator])
	return err
}
