package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"daybook.dev/daybook/internal/cli/flags"
	"daybook.dev/daybook/internal/cli/local"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/resolve"
)

func renderCommand(env Env) *cobra.Command {
	var request resolve.RenderRequest
	var at flags.Time
	var calendar string
	cmd := &cobra.Command{
		Use:   "render TEMPLATE",
		Short: "Print what a template gives, a line for each combination",
		Example: `  kubectl daybook render 'sales_{yesterday:yyyyMMdd}.csv' --time-zone Europe/Rome
  kubectl daybook render 'in/{branch}/{day}.csv' --var 'branch = MI, RM' --var 'day = today-3 .. today'
  kubectl daybook render '{flow}_{date}.csv' --as name --flow 'Daily sales' --at 2026-10-17`,
		Args: oneArgument("template"),
		RunE: func(cmd *cobra.Command, args []string) error {
			limits, err := flags.Limits(cmd, env.Getenv)
			if err := errors.Join(err, flags.AtLeast("--run-id", request.RunID, 1)); err != nil {
				return err
			}
			request.Template, request.At, request.Limits = args[0], at.In(request.TimeZone, env.Now()), limits
			if request.Calendar, err = local.LoadCalendar(calendar, cmd.InOrStdin()); err != nil {
				return err
			}
			lines, err := resolve.Render(request)
			if err != nil || len(lines) == 0 {
				return err
			}
			_, err = fmt.Fprintln(env.Out, strings.Join(lines, "\n"))
			return err
		},
	}
	at.Register(cmd)
	flags.RegisterLimits(cmd)
	own := cmd.Flags()
	own.StringVar(&request.TimeZone, "time-zone", "", "an IANA `ZONE` such as Europe/Rome (default UTC)")
	own.StringVar(&calendar, "calendar", "", "a `FILE` with the Calendar that bd counts in (default Monday to Friday)")
	own.StringArrayVar(&request.Variables, "var", nil, "a variable's `LINE`, such as 'day = today-7 .. today'; may be repeated")
	own.StringArrayVar(&request.Parameters, "param", nil, "a parameter's `LINE`, such as 'region = north'; may be repeated")
	own.StringVar(&request.LastRefresh, "last-refresh", "", "the `TIME` of {last_refresh}, written like a range's bound")
	own.StringVar(&request.Flow, "flow", "flow", "the `TEXT` of {flow}")
	own.Int64Var(&request.RunID, "run-id", 1, "the value of {run_id}")
	own.StringVar(&request.As, "as", "input", "the `FIELD`: input for a Datasource's text, or an Output's subject, name or folder")
	return cmd
}

func escapeCommand(env Env) *cobra.Command {
	var isFileName bool
	cmd := &cobra.Command{
		Use:   "escape TEXT",
		Short: "Double each brace, so that text resolves to itself",
		Example: `  kubectl daybook escape 'report {final}.csv'
  kubectl daybook escape --file-name '{flow}_{old}_{date}.csv'`,
		Args: oneArgument("text"),
		RunE: func(_ *cobra.Command, args []string) error {
			escape := placeholders.Escape
			if isFileName {
				escape = placeholders.EscapeFileName
			}
			_, err := fmt.Fprintln(env.Out, escape(args[0]))
			return err
		},
	}
	cmd.Flags().BoolVar(&isFileName, "file-name", false, "keep {date}, {datetime}, {run_id} and {flow} as placeholders")
	return cmd
}
