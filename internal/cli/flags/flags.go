// Package flags has the flags that several commands share, with their completion.
package flags

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/plan/resolve"
)

// Time is the value of --at, --from or --to. A date becomes an instant only in the zone of whatever it is used for.
type Time struct {
	text    string
	instant time.Time
	isDate  bool
}

// Register adds the flag --at.
func (t *Time) Register(cmd *cobra.Command) {
	cmd.Flags().Var(t, "at", "the time to stand for: RFC 3339, or a date for its local midnight (default now)")
}

// String returns the time as it was typed, or "" if the flag was not given.
func (t *Time) String() string { return t.text }

// Type implements pflag.Value.
func (*Time) Type() string { return "TIME" }

// Set implements pflag.Value.
func (t *Time) Set(text string) error {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if instant, err := time.Parse(layout, text); err == nil {
			*t = Time{text, instant, layout == time.DateOnly}
			return nil
		}
	}
	return fmt.Errorf("write a date such as 2026-10-17, or a time with its offset such as 2026-10-17T14:30:00+02:00")
}

// In returns the instant, or now if the flag was not given. An unknown zone counts as UTC: the checker refuses it.
func (t *Time) In(timeZone string, now time.Time) time.Time {
	zone, err := wallclock.Zone(timeZone)
	switch {
	case t.text == "":
		return now.Truncate(time.Second)
	case t.isDate && err == nil:
		return wallclock.Instant(t.instant, zone)
	default:
		return t.instant.Truncate(time.Second)
	}
}

// Date is the value of a flag that names a day, such as 2026-10-17. It is empty if the flag was not given.
type Date string

// String implements pflag.Value.
func (d *Date) String() string { return string(*d) }

// Type implements pflag.Value.
func (*Date) Type() string { return "DATE" }

// Set implements pflag.Value.
func (d *Date) Set(text string) error {
	if _, err := time.Parse(time.DateOnly, text); err != nil {
		return errors.New("write a date such as 2026-10-17")
	}
	*d = Date(text)
	return nil
}

// Span is the days from --from up to, but not including, --to.
type Span struct{ from, to Date }

// Register adds both flags.
func (s *Span) Register(cmd *cobra.Command) {
	cmd.Flags().Var(&s.from, "from", "the first day")
	cmd.Flags().Var(&s.to, "to", "the day after the last")
}

// Days returns the first and the last day. An empty one sets no limit.
func (s *Span) Days() (first, last string, _ error) {
	if s.to == "" {
		return string(s.from), "", nil
	}
	if s.to <= s.from {
		return "", "", fmt.Errorf("there is no day from %s up to %s: --to is left out, so for one day give the day after it", s.from, s.to)
	}
	to, _ := time.Parse(time.DateOnly, string(s.to)) // Set has checked it.
	return string(s.from), to.AddDate(0, 0, -1).Format(time.DateOnly), nil
}

// choice is a flag that takes one of a few values.
type choice struct {
	value   string
	allowed []string
}

// Output adds the flag -o, and returns where its value is kept. The first format is the default.
func Output(cmd *cobra.Command, allowed ...string) *string {
	c := &choice{allowed[0], allowed}
	cmd.Flags().VarP(c, "output", "o", "one of "+strings.Join(allowed, ", "))
	completeFlag(cmd, "output", cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
	return &c.value
}

func (c *choice) String() string { return c.value }
func (*choice) Type() string     { return "FORMAT" }

func (c *choice) Set(value string) error {
	if value = strings.ToLower(value); !slices.Contains(c.allowed, value) {
		return fmt.Errorf("write one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

// RegisterLimits adds the flags that Limits reads.
func RegisterLimits(cmd *cobra.Command) {
	cmd.Flags().Int("max-values", resolve.DefaultLimits().MaxValues,
		"the cap on a variable's values and on their combinations; PLACEHOLDERS__MAX_VALUES also sets it")
	cmd.Flags().Int("max-api-calls", resolve.DefaultLimits().MaxAPICalls, "the cap on the calls that one refresh makes to an API; API__MAX_CALLS also sets it")
}

// Limits takes each limit from its flag, or else from the environment.
func Limits(cmd *cobra.Command, getenv func(string) string) (resolve.Limits, error) {
	limits, err := resolve.LimitsFromEnv(getenv)
	override := func(flag string, limit *int) error {
		if cmd.Flags().Changed(flag) {
			*limit, _ = cmd.Flags().GetInt(flag)
		}
		return AtLeast("--"+flag, *limit, 1)
	}
	err = cmp.Or(err, override("max-values", &limits.MaxValues), override("max-api-calls", &limits.MaxAPICalls))
	return limits, err
}

// AtLeast refuses a flag's value that is too low.
func AtLeast[N int | int64](flag string, value, least N) error {
	if value < least {
		return fmt.Errorf("%s is %d: write %d or more", flag, value, least)
	}
	return nil
}
