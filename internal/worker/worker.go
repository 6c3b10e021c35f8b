// Package worker carries out a Plan, in a Run's pod or in the CLI. Packages refresh, shard and deliver do the work.
package worker

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/worker/deliver"
	"daybook.dev/daybook/internal/worker/notify"
	"daybook.dev/daybook/internal/worker/refresh"
	"daybook.dev/daybook/internal/worker/refresh/calls"
	"daybook.dev/daybook/internal/worker/refresh/database"
	"daybook.dev/daybook/internal/worker/refresh/files"
	"daybook.dev/daybook/internal/worker/runenv"
	"daybook.dev/daybook/internal/worker/shard"
)

// Run carries out a Plan. After a failure the result tells how far it got.
func Run(ctx context.Context, p *plan.Plan, env runenv.Env) (result v1alpha1.RunResult, err error) {
	if env.Now == nil {
		env.Now = time.Now
	}
	if env.Log == nil {
		env.Log = slog.New(slog.DiscardHandler)
	}
	env.Deadline = time.Now().Add(p.Feed().TimeoutOrDefault())
	if p.Run.Task == v1alpha1.TaskNotify {
		return notify.Run(ctx, p, env)
	}
	if env.Scratch, err = os.MkdirTemp(env.Scratch, "daybook-run-"); err != nil {
		return result, fmt.Errorf("making a scratch folder: %w", err)
	}
	defer func() {
		err = refresh.MakeRoom(ctx, env, p, err)
		if err := os.RemoveAll(env.Scratch); err != nil {
			env.Log.Warn("removing the scratch folder", "error", err)
		}
	}()
	if env.Shard != nil {
		return shard.Run(ctx, env, p, openSource)
	}
	if p.Datasource != nil {
		return refresh.Run(ctx, env, p, openSource, refresh.Steps)
	}
	return deliver.Run(ctx, p, env)
}

// openSource has a line for each kind of source that a Datasource can name.
func openSource(t refresh.Task) (refresh.Source, error) {
	switch {
	case t.Spec.API != nil:
		return calls.Open(t)
	case t.Spec.Database != nil:
		return database.Open(t)
	default:
		return files.Open(t), nil
	}
}
