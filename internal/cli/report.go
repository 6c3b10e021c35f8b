package cli

import (
	"fmt"
	"io"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/remote"
	"daybook.dev/daybook/internal/cli/terminal"
	"daybook.dev/daybook/internal/protocol/report"
)

// printReport prints what an ended Run did, but not why it failed: that goes to standard error.
func printReport(out terminal.Screen, subject string, run *v1alpha1.Run) {
	result, headline := run.Status.Result, remote.Message(run)
	switch {
	case run.Status.Phase == v1alpha1.RunFailed:
		headline = "failed"
	case result != nil && run.Spec.Task == v1alpha1.TaskDismiss:
		headline = "dismissed " + report.Some(run.Spec.Days, ", ")
	case result != nil && run.Spec.Task == v1alpha1.TaskRollback && result.Outcome == v1alpha1.OutcomeCommitted && result.Table != nil:
		headline = "rolled back; the table has " + report.Count(result.Table.Rows, "row")
	case result != nil:
		headline = report.Summary(result)
	}
	fmt.Fprintf(out, "%s: %s\n%s", out.Paint(colourOf(run), subject), terminal.SanitizeLine(headline), terminal.Indented(details(run)))
}

func details(run *v1alpha1.Run) (lines []string) {
	result := run.Status.Result
	if result == nil {
		return nil
	}
	lines = append(lines, result.Found...)
	if len(result.Written) > 1 && result.Outcome == v1alpha1.OutcomeDelivered {
		for _, name := range result.Written {
			lines = append(lines, "wrote "+name)
		}
	}
	if missing := result.Missing; missing != nil {
		sentence := report.Missing(missing)
		if run.Status.Phase != v1alpha1.RunFailed || !strings.Contains(remote.Message(run), sentence) {
			lines = append(lines, sentence)
		}
		for _, value := range missing.Sample {
			if !strings.Contains(sentence, value) {
				lines = append(lines, "also without a file: "+value)
			}
		}
	}
	for _, note := range result.Notes {
		lines = append(lines, "note: "+note)
	}
	return lines
}

// lacksValues reports whether a Run succeeded, but found no file for some values.
func lacksValues(run *v1alpha1.Run) bool {
	return run.Status.Phase == v1alpha1.RunSucceeded && run.Status.Result != nil && run.Status.Result.Missing != nil
}

func colourOf(run *v1alpha1.Run) terminal.Colour {
	switch {
	case run.Status.Phase == v1alpha1.RunFailed, report.WouldFail(run.Status.Result) != nil:
		return terminal.Red
	case lacksValues(run):
		return terminal.Yellow
	case run.Ended():
		return terminal.Green
	default:
		return terminal.Plain
	}
}

// printRuns writes Runs as -o json, yaml or name asks, and for any other format nothing.
func printRuns(w io.Writer, format string, runs []*v1alpha1.Run) error {
	whole := make([]*v1alpha1.Run, len(runs))
	for i, run := range runs {
		// A typed client leaves out the kind.
		whole[i] = run.DeepCopy()
		whole[i].APIVersion, whole[i].Kind, whole[i].ManagedFields = v1alpha1.GroupVersion.String(), v1alpha1.KindRun, nil
		if format == "name" {
			fmt.Fprintf(w, "run.%s/%s\n", v1alpha1.GroupVersion.Group, run.Name)
		}
	}
	if format != "json" && format != "yaml" {
		return nil
	}
	return terminal.PrintData(w, format, whole)
}
