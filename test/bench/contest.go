package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"
	"time"
)

// contest is one piece of work, done by Daybook and by others.
type contest struct {
	name    string
	daybook entrant
	rivals  []rival
}

// rival has as its goal, unless that is 0, the greatest share of its time that Daybook should take.
type rival struct {
	entrant
	goal float64
}

// entrant is one way to do the work.
type entrant struct {
	name string
	data dataset
	// prepare is not timed, and may be nil. It is called once, after the data is there.
	prepare func(ctx context.Context) error
	// run may write into the empty folder work.
	run func(ctx context.Context, work string) (cost, error)
	// result is a glob, below work, of CSV or Parquet files that must hold the data's rows. Without it, run checks its own result.
	result string
}

// memoryGoal is the most that Daybook should have resident.
const memoryGoal = 512 << 20

// cost is the time that programs took one after the other, their processor time, and the most memory that any had resident.
type cost struct {
	time, cpu time.Duration
	memory    int64
}

func (c cost) then(next cost) cost {
	return cost{c.time + next.time, c.cpu + next.cpu, max(c.memory, next.memory)}
}

func (c cost) String() string { return fmt.Sprintf("%.2f s, %d MiB", c.time.Seconds(), c.memory>>20) }

func timed(ctx context.Context, program string, args ...string) (cost, error) {
	cmd, start := exec.CommandContext(ctx, program, args...), time.Now()
	if said, err := cmd.CombinedOutput(); err != nil {
		return cost{}, fmt.Errorf("%s: %w\n%s", filepath.Base(program), err, said)
	}
	ended := cmd.ProcessState
	// Linux counts in KiB.
	return cost{time.Since(start), ended.UserTime() + ended.SystemTime(), ended.SysUsage().(*syscall.Rusage).Maxrss << 10}, nil
}

// hold lets the entrants take turns, so that a change in the machine's load falls on all alike.
func (b *bench) hold(ctx context.Context, c contest) error {
	entrants := []entrant{c.daybook}
	for _, r := range c.rivals {
		entrants = append(entrants, r.entrant)
	}
	for _, e := range entrants {
		if err := b.generate(ctx, e.data); err != nil {
			return err
		}
		if e.prepare != nil {
			if err := e.prepare(ctx); err != nil {
				return err
			}
		}
	}
	// Linux counts a parent's peak memory as its child's, so the peak that making the data left is cleared.
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		return err
	}
	costs := make([][]cost, len(entrants))
	for round := range b.runs {
		for i, e := range entrants {
			spent, err := b.runOnce(ctx, e, round == 0)
			if err != nil {
				return fmt.Errorf("%s: %w", e.name, err)
			}
			if b.verbose {
				fmt.Fprintf(os.Stderr, "%s: %s: %s, %.2f s of processor time\n", c.name, e.name, spent, spent.cpu.Seconds())
			}
			costs[i] = append(costs[i], spent)
		}
	}
	own := summed(costs[0])
	if len(c.rivals) == 0 {
		fmt.Printf("| %s | %s | | | none%s |\n", c.name, own, memoryVerdict(own.memory))
	}
	for i, r := range c.rivals {
		theirs := summed(costs[i+1])
		ratio := own.time.Seconds() / theirs.time.Seconds()
		fmt.Printf("| %s | %s | %s: %s | %.3g× | %s |\n", c.name, own, r.name, theirs, ratio, verdict(ratio, r.goal)+memoryVerdict(own.memory))
	}
	return nil
}

func (b *bench) runOnce(ctx context.Context, e entrant, checksRows bool) (cost, error) {
	work, err := os.MkdirTemp(b.dir, "work")
	if err != nil {
		return cost{}, err
	}
	defer os.RemoveAll(work)
	// Otherwise the next program would wait for the disk to take what the last one left unwritten.
	syscall.Sync()
	spent, err := e.run(ctx, work)
	if err == nil && checksRows && e.result != "" {
		err = b.checkRows(ctx, e.data, filepath.Join(work, e.result))
	}
	return spent, err
}

// summed returns the median time and the greatest memory.
func summed(costs []cost) (sum cost) {
	var times []time.Duration
	for _, c := range costs {
		times, sum.memory = append(times, c.time), max(sum.memory, c.memory)
	}
	slices.Sort(times)
	sum.time = (times[(len(times)-1)/2] + times[len(times)/2]) / 2
	return sum
}

func memoryVerdict(used int64) string {
	if used > memoryGoal {
		return fmt.Sprintf("; %d MiB, **missed**", memoryGoal>>20)
	}
	return ""
}

func verdict(ratio, goal float64) string {
	switch {
	case goal == 0:
		return "none"
	case ratio > goal:
		return fmt.Sprintf("%g×, **missed**", goal)
	default:
		return fmt.Sprintf("%g×", goal)
	}
}
