package refresh

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/protocol/report"
)

// PreviewRows is how many rows a dry run shows. A Source need read no more for one.
const PreviewRows = 20

const previewCellBytes, previewLineBytes = 80, 2048

// preview ends a dry run that has read rows. It adds the columns and the first rows, as the table would hold them, to result.
func preview(ctx context.Context, t Task, batch Batch, result v1alpha1.RunResult, scrub func(string) string) (v1alpha1.RunResult, error) {
	work, err := OpenWorkspace(ctx, t)
	if err != nil {
		return result, err
	}
	defer work.Close()
	if err := t.FailUnlessDry(&result, checkKeyColumns(t, batch)); err != nil {
		return result, err
	}
	types, err := DecideTypes(ctx, t, work, batch)
	if fault.IsPermanent(err) && t.State.Exists {
		// A few records may lack a column that others have, so this proves nothing.
		Note(&result, report.MayFailPrefix+"these were all its records: %v", err)
		types, err = decideAgainst(infer.Table{}, t, batch)
	}
	if result = Sum(result, types.Result); err != nil {
		return result, err
	}
	files, err := WriteLocal(ctx, t, work, batch, types)
	if err != nil {
		return result, err
	}
	checked, err := checkAlone(ctx, t, work, batch, types, files, scrub)
	if result = Sum(result, checked); fault.IsPermanent(err) {
		err = t.FailUnlessDry(&result, err)
	}
	if err != nil {
		return result, err
	}
	if t.Spec.Expect.MinRows > 0 || t.Spec.Expect.ChecksRows() {
		Note(&result, "spec.expect was tried only on the first %s: a real run checks every row, and may still fail", report.Count(result.RowsRead, "row"))
	}
	cells := make([]string, len(types.Columns))
	show := func() { result.Found = append(result.Found, report.Cut(strings.Join(cells, " | "), previewLineBytes)) }
	for i, column := range types.Columns {
		cells[i] = fmt.Sprintf("%s (%s)", previewCell(scrub(column.Name)), column.Type)
	}
	if show(); len(files) == 0 {
		if result.RowsRead > 0 {
			Note(&result, "spec.where keeps none of the %s", report.Count(result.RowsRead, "row"))
		}
		return succeed(result, t.State, true), nil
	}
	err = work.engine.EachRow(ctx, duckdb.Scan(localPaths(files), types.Columns), PreviewRows, func(row []*string) error {
		for i, cell := range row {
			if cells[i] = "null"; cell != nil {
				cells[i] = previewCell(scrub(*cell))
			}
		}
		show()
		return nil
	})
	if err != nil {
		return result, err
	}
	return succeed(result, t.State, true), nil
}

// previewNoRows ends a dry run that has read no rows yet. It tries the checks on the files, or else against the table's columns.
func previewNoRows(ctx context.Context, t Task, source Source, result v1alpha1.RunResult) (_ v1alpha1.RunResult, err error) {
	if needsRehearsal(t) && report.WouldFail(&result) == nil {
		if result, err = rehearse(ctx, t, source, result); err != nil {
			return result, err
		}
	}
	if !t.Spec.Expect.ChecksRows() || result.FilesRead > 0 {
		return succeed(result, t.State, true), nil
	}
	work, err := OpenWorkspace(ctx, t)
	if err != nil {
		return result, err
	}
	defer work.Close()
	if _, err = examine(ctx, t, work, Batch{}, Types{Columns: t.KnownColumns()}, nil, nil); fault.IsPermanent(err) {
		err = t.FailUnlessDry(&result, err)
	}
	if err != nil {
		return result, err
	}
	return succeed(result, t.State, true), nil
}

// previewCell cuts a value short, and takes out line breaks and a terminal's control characters.
func previewCell(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, report.Cut(text, previewCellBytes))
}
