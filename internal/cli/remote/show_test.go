package remote_test

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/remote"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/protocol/report"
)

var _ = Describe("Showing a table", func() {
	var (
		asked []v1alpha1.ShowSpec
		rows  []string
	)
	part := func(number int, column, value string) report.Shown {
		return report.Shown{Part: number, Columns: schema.Columns{{Name: column}}, Rows: [][]*string{{&value}}}
	}
	last := func(part report.Shown, rest *v1alpha1.ShowSpec) report.Shown {
		part.Last, part.Rest = true, rest
		return part
	}
	// show plays the manager and the worker for each Run, with the parts that its pod is to log. With none, logs are forbidden.
	show := func(ctx context.Context, pods ...[]report.Shown) error {
		asked, rows = nil, nil
		return plugin.Show(ctx, sales, v1alpha1.ShowSpec{Limit: 9}, remote.Observer{Changed: func(run *v1alpha1.Run) {
			if run.Ended() {
				return
			}
			var log strings.Builder
			for _, part := range pods[len(asked)] {
				log.WriteString(sealedLine(run, part))
				link.log = func(string) string { return log.String() }
			}
			asked = append(asked, *run.Spec.Show)
			addPod(run, "", corev1.PodSucceeded, nil)
			server.SetStatus(run, v1alpha1.RunSucceeded, "DryRun", "", nil)
		}}, func(part *report.Shown) error {
			rows = append(rows, *part.Rows[0][0])
			return nil
		})
	}
	rest := &v1alpha1.ShowSpec{Snapshot: "7", Offset: 2, Limit: 7}
	AfterEach(func() { Expect(server.Runs(sales.Namespace)).To(BeEmpty()) })

	It("makes another Run for the rows that one log cannot hold", func(ctx context.Context) {
		Expect(show(ctx, []report.Shown{part(1, "n", "a"), last(part(2, "n", "b"), rest)}, []report.Shown{last(part(1, "n", "c"), nil)})).To(Succeed())
		Expect(rows).To(HaveExactElements("a", "b", "c"))
		Expect(asked).To(HaveExactElements(v1alpha1.ShowSpec{Limit: 9}, *rest))
	})

	It("fails when the columns change between two Runs", func(ctx context.Context) {
		Expect(show(ctx, []report.Shown{last(part(1, "n", "a"), rest)}, []report.Shown{last(part(1, "m", "b"), nil)})).To(MatchError(ContainSubstring("columns changed")))
		Expect(rows).To(HaveExactElements("a"))
	})

	It("prints no row of a pod whose query gave another result", func(ctx context.Context) {
		page := func(cell, digest string, rest *v1alpha1.ShowSpec) []report.Shown {
			shown := last(part(1, "n", cell), rest)
			shown.Digest = digest
			return []report.Shown{shown}
		}
		Expect(show(ctx, page("a", "1", rest), page("b", "1", rest), page("a", "2", nil))).To(MatchError(ContainSubstring("leaves no ties")))
		Expect(rows).To(HaveExactElements("a", "b"))
	})

	It("fails when the start of a log is lost", func(ctx context.Context) {
		Expect(show(ctx, []report.Shown{last(part(2, "n", "b"), nil)})).To(MatchError(report.ErrGap))
	})

	It("names the role that may read logs", func(ctx context.Context) {
		Expect(show(ctx, nil)).To(MatchError(ContainSubstring("daybook-log-reader")))
	})

	It("gives the message of a Run that fails", func(ctx context.Context) {
		Expect(plugin.Show(ctx, sales, v1alpha1.ShowSpec{}, remote.Observer{Changed: func(run *v1alpha1.Run) {
			if !run.Ended() {
				server.SetStatus(run, v1alpha1.RunFailed, "LastingFault", "there is no table", nil)
			}
		}}, nil)).To(MatchError("there is no table"))
	})

	It("deletes its Run even at Ctrl-C", func(ctx context.Context) {
		ctx, interrupt := context.WithCancel(ctx)
		Expect(plugin.Show(ctx, sales, v1alpha1.ShowSpec{}, remote.Observer{Changed: func(*v1alpha1.Run) { interrupt() }}, nil)).To(MatchError(context.Canceled))
	})
})
