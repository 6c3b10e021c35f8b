package worker

import (
	"context"
	"errors"
	"flag"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"time"

	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/protocol/handover"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/version"
	"daybook.dev/daybook/internal/worker/runenv"
)

// podFlags are what a Job tells its worker.
type podFlags struct {
	plan, planHash, secrets, claims, scratch, report string
	memoryLimit                                      int64
	shard                                            *int
}

// RunInPod carries out the Plan that a Job's arguments name, reports on it, and returns the exit code.
func RunInPod(ctx context.Context, args []string, logs io.Writer, now func() time.Time) int {
	// Feeds with different users share folders through their group, which a runtime's umask of 022 keeps from writing.
	syscall.Umask(0o002)
	log := slog.New(slog.NewJSONHandler(logs, nil))
	var ended report.Report
	var p *plan.Plan
	flags, err := parsePodFlags(args)
	if err == nil {
		p, err = flags.readPlan()
	}
	if flags.memoryLimit > 0 && os.Getenv("GOMEMLIMIT") == "" {
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(heapLimit(p, flags.memoryLimit)))
	}
	if err == nil {
		log = log.With("run", p.Run.Name, "namespace", p.Namespace)
		if flags.shard != nil {
			log = log.With("shard", *flags.shard)
		}
		// Libraries write to the standard loggers, in plain text.
		slog.SetDefault(log)
		log.Info("run started", "at", p.Run.At, "number", p.Run.Number, "version", version.Version)
		ended.Result, err = runAndLog(ctx, p, flags.env(log, now))
	}
	if err != nil && ctx.Err() != nil {
		// Any error after a stop signal is transient: the next pod may succeed.
		err = fault.Transientf("the pod was told to stop before the Run ended: %w", err)
	}
	if err != nil {
		ended.Error = err.Error()
	}
	flags.publish(log, ended)
	return exitCode(err)
}

// heapLimit is where Go collects its garbage at the latest, since its heap may otherwise double. The rest of the memory is
// for the program and for DuckDB, which reads all of a delivery's rows and few of a refresh's.
func heapLimit(p *plan.Plan, memory int64) int64 {
	if p != nil && p.Output != nil {
		return memory / 4
	}
	return memory / 4 * 3
}

func exitCode(err error) int {
	switch {
	case err == nil:
		return 0
	case fault.IsPermanent(err):
		return handover.ExitPermanent
	default:
		return handover.ExitTransient
	}
}

func parsePodFlags(args []string) (podFlags, error) {
	var f podFlags
	set := flag.NewFlagSet("worker", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.StringVar(&f.plan, handover.FlagPlan, "", "")
	set.StringVar(&f.planHash, handover.FlagPlanHash, "", "")
	set.StringVar(&f.secrets, handover.FlagSecrets, handover.SecretsDir, "")
	set.StringVar(&f.claims, handover.FlagClaims, handover.ClaimsDir, "")
	set.StringVar(&f.scratch, handover.FlagScratch, handover.ScratchDir, "")
	set.StringVar(&f.report, handover.FlagReport, "", "")
	set.Int64Var(&f.memoryLimit, handover.FlagMemoryLimit, 0, "")
	set.Func(handover.FlagShard, "", func(text string) error {
		index, err := strconv.Atoi(text)
		f.shard = &index
		return err
	})
	const usage = "the worker is started by a Run's Job; to run a manifest by hand, use kubectl daybook run -f"
	if err := set.Parse(args); err != nil {
		return f, fault.Permanentf("%w: %s", err, usage)
	}
	if f.plan == "" || f.planHash == "" || set.NArg() > 0 {
		return f, fault.Permanentf("it takes --%s and --%s, and only flags: %s", handover.FlagPlan, handover.FlagPlanHash, usage)
	}
	return f, nil
}

func (f podFlags) readPlan() (*plan.Plan, error) {
	content, err := os.ReadFile(f.plan)
	if err != nil {
		return nil, fault.Transientf("reading the Plan: %w", err)
	}
	if handover.Hash(content) != f.planHash {
		return nil, fault.Permanentf("the Plan was changed after its Job was made: create another Run")
	}
	return plan.Unmarshal(content)
}

func (f podFlags) env(log *slog.Logger, now func() time.Time) runenv.Env {
	return runenv.Env{Secret: f.secret, ClaimDir: f.claimDir, Scratch: f.scratch, MemoryLimit: f.memoryLimit, Now: now, Log: log, Shard: f.shard}
}

// secret reads a mounted Secret. The kubelet makes each key a link through ..data, which it swaps when the
// Secret changes; following that link once keeps a new user name from meeting an old password.
func (f podFlags) secret(name string) (map[string][]byte, error) {
	dir := filepath.Join(f.secrets, name)
	if current, err := filepath.EvalSymlinks(filepath.Join(dir, "..data")); err == nil {
		dir = current
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	keys := make(map[string][]byte, len(entries))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "..") {
			continue
		}
		if keys[entry.Name()], err = os.ReadFile(filepath.Join(dir, entry.Name())); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// claimDir follows links, since a table records its folder and a link may go with the pod.
func (f podFlags) claimDir(claim string) string {
	dir := filepath.Join(f.claims, claim)
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		return target
	}
	return dir
}

// publish logs the whole report and leaves a short one as the termination message.
func (f podFlags) publish(log *slog.Logger, ended report.Report) {
	if f.report != "" {
		if err := os.WriteFile(f.report, ended.Encode(), 0o644); err != nil {
			log.Warn("could not write the termination message", "error", err)
		}
	}
	if ended.Error == "" {
		log.Info(report.LogMessage, "report", ended)
	} else {
		log.Error(report.LogMessage, "report", ended)
	}
}
