// Package cli is the kubectl plugin: a file for each command, which reads its flags, calls package remote or, with -f,
// package local, and prints the result.
package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"daybook.dev/daybook/internal/cli/remote"
	"daybook.dev/daybook/internal/cli/terminal"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/version"
)

// Env is a command's streams, clock and environment variables.
type Env struct {
	In       io.Reader
	Out, Err io.Writer
	Now      func() time.Time
	Getenv   func(string) string

	// out and err are Out and Err without sanitizing, for colours and progress bars.
	out, err terminal.Screen
}

// sanitized keeps control characters in untrusted names and values from reaching a terminal. Standard output to a
// pipe or a file is data, and stays exact.
func (env Env) sanitized() Env {
	env.out, env.err = terminal.NewScreen(env.Out, env.Getenv), terminal.NewScreen(env.Err, env.Getenv)
	if env.Err = terminal.Sanitized(env.Err); env.out.IsTerminal {
		env.Out = terminal.Sanitized(env.Out)
	}
	return env
}

func (env Env) progress() *terminal.Progress { return terminal.NewProgress(env.err, env.Now) }

// watch is local.Runner's Watch.
func (env Env) watch(ctx context.Context, subject string, meter *report.Meter) (stop func()) {
	return env.progress().Watch(ctx, subject, meter)
}

// Main runs a command line, without the program's name, and returns the exit code.
func Main(ctx context.Context, args []string, env Env) int {
	env = env.sanitized()
	root := rootCommand(env)
	root.SetArgs(append([]string{}, args...)) // With nil, cobra would read os.Args.
	if err := root.ExecuteContext(ctx); err != nil {
		printError(env.err, remote.Explain(err))
		return 1
	}
	return 0
}

func rootCommand(env Env) *cobra.Command {
	root := &cobra.Command{
		Use:   "kubectl-daybook",
		Short: "Try, check, run and fix Daybook's feeds",
		Long: "Daybook reads dated files into tables and delivers rows under dated names.\n" +
			"With -f a command works on manifests and needs no cluster. Without, it uses kubectl's.",
		Example: `  kubectl daybook preview -f sales.yaml
  kubectl daybook run datasource/sales
  kubectl daybook days -A --trouble`,
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl daybook"},
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(renderCommand(env), checkCommand(env), previewCommand(env), runCommand(env), showCommand(env), escapeCommand(env), versionCommand(env))
	root.AddCommand(backfillCommand(env), runsCommand(env), suspendCommand(env), resumeCommand(env), hostkeyCommand(env), uiCommand(env))
	root.AddCommand(daysCommand(env), historyCommand(env), repairCommand(env), rollbackCommand(env), sqlCommand(env))
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w: see %s --help", err, cmd.CommandPath())
	})
	root.SetIn(env.In)
	root.SetOut(env.Out)
	root.SetErr(env.Err)
	return root
}

func printError(to terminal.Screen, err error) {
	if err == nil {
		return
	}
	for line := range strings.Lines(err.Error()) {
		if line = strings.TrimSpace(line); line != "" {
			fmt.Fprintln(to, to.Paint(terminal.Red, "error:"), terminal.Sanitize(line))
		}
	}
}

// oneArgument is cobra.ExactArgs(1) with a message that says what is wanted.
func oneArgument(name string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one %s, in quotes if it has spaces, and was given %d", cmd.Name(), name, len(args))
		}
		return nil
	}
}

func versionCommand(env Env) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print this program's version",
		Example: "  kubectl daybook version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintln(env.Out, version.Version)
			return err
		},
	}
}
