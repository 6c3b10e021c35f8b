package main

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"time"
)

const goalFeeds, goalMiB, goalSeconds = 1000, 150, 5

type round struct {
	cronJobs burst
	manager  managerFigures
	days     time.Duration
}

func (b burst) String() string {
	return fmt.Sprintf("%.1f s, with %.1f s of its own CPU and %.1f s of the API server's, which allocated %.0f MiB, at a load of %.1f; %s",
		b.took.Seconds(), b.cpu.Seconds(), b.serverCPU.Seconds(), b.serverMiB, b.load, b.requests)
}

func (m managerFigures) String() string {
	return fmt.Sprintf("%s; a peak of %.0f MiB", m.burst, m.topMiB)
}

func median(rounds []round, figure func(round) float64) float64 {
	var values []float64
	for _, r := range rounds {
		values = append(values, figure(r))
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func idleWrites(rounds []round) (sum float64) {
	for _, r := range rounds {
		sum += r.manager.idle.writes()
	}
	return sum
}

func printTable(out io.Writer, s settings, rounds []round) {
	ours := median(rounds, func(r round) float64 { return r.manager.took.Seconds() })
	theirs := median(rounds, func(r round) float64 { return r.cronJobs.took.Seconds() })
	topMiB := median(rounds, func(r round) float64 { return r.manager.topMiB })
	days := median(rounds, func(r round) float64 { return r.days.Seconds() })
	fmt.Fprintf(out, "\n%d Datasources, each with %d days and %d successful Runs, Jobs and pods. Medians of %d, on %d cores at a load of %.1f.\n\n",
		s.feeds, bookDays, historyLength, len(rounds), runtime.NumCPU(), median(rounds, func(r round) float64 { return r.manager.load }))
	fmt.Fprintf(out, "| Work | Daybook | CronJobs | Ratio |\n|---|---|---|---|\n")
	beside := "|"
	if s.withCronJobs {
		beside = fmt.Sprintf("%.1f s | %.2f×", theirs, ours/theirs)
	}
	fmt.Fprintf(out, "| From a due time to the last of its %d Jobs | %.1f s | %s |\n", s.due, ours, beside)
	fmt.Fprintf(out, "| Peak memory from start to idle | %.0f MiB | | |\n", median(rounds, func(r round) float64 { return r.manager.idleMiB }))
	fmt.Fprintf(out, "| Peak memory with those Jobs active | %.0f MiB | | |\n", topMiB)
	fmt.Fprintf(out, "| `kubectl daybook days -A`, every day | %.1f s | | |\n", days)
	fmt.Fprintf(out, "| Writes but for the lease, in %d × %s of idling | %.0f | | |\n", len(rounds), s.idle, idleWrites(rounds))
	if s.feeds == goalFeeds {
		fmt.Fprintf(out, "\nThe goal of %d MiB is %s, and that of %d s for days -A is %s.\n", goalMiB, verdict(topMiB <= goalMiB), goalSeconds, verdict(days <= goalSeconds))
	}
}

func verdict(isMet bool) string {
	if isMet {
		return "met"
	}
	return "MISSED"
}
