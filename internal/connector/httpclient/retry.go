package httpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/fault"
)

// podStart is what is allowed for a pod's start, which Deadline does not count.
const podStart = 30 * time.Second

func (c *Client) retry(ctx context.Context, request Request, use func(*Response) error) error {
	request.Method = cmp.Or(request.Method, http.MethodGet)
	c.noteHeaders(request.Header)
	renewed := false
	var retried error
	for tries := 1; ; {
		a := &attempt{Request: request}
		response, err := c.follow(ctx, a)
		if err == nil {
			if err = use(response); err == nil || a.body.broken == nil {
				return err
			}
			err = a.body.broken
		}
		refusal, _ := errors.AsType[*StatusError](err)
		switch {
		case a.final:
			return err
		case ctx.Err() != nil:
			return interrupted(ctx.Err(), retried)
		case refusal != nil && refusal.Status == http.StatusUnauthorized && a.token != nil && !renewed:
			renewed = true
			c.tokens.Refused(a.token)
			continue
		case fault.IsPermanent(err), !mayRepeat(request, a, refusal):
			return err
		case tries >= c.config.Attempts, tries == request.AttemptsAtCrash && IsCrash(err):
			return fault.Transientf("%w (attempts: %d)", err, tries)
		}
		if err := c.pause(ctx, delay(tries, refusal, c.config.Clock.Now()), err); err != nil {
			return err
		}
		// The new token may not outlive the wait.
		tries, renewed, retried = tries+1, false, err
	}
}

// pause waits before the next try, unless that is in vain. Like interrupted, it keeps only the words of cause: callers
// draw conclusions from a status that outlasted all attempts, and this one has not.
func (c *Client) pause(ctx context.Context, wait time.Duration, cause error) error {
	// A Job's timeout began before its pod did, and a pod that it stops cannot say why it waited.
	needed := wait + min(wait, podStart)
	switch deadline := c.config.Deadline; {
	case wait > MaxRetryAfter:
		return fault.Transientf("%s; the rate limit lasts for another %s", cause.Error(), wait.Round(time.Second))
	case !deadline.IsZero() && c.config.Clock.Now().Add(needed).After(deadline):
		return fault.Transientf("%s; spec.timeout leaves no time to try again in %s", cause.Error(), wait.Round(time.Second))
	}
	return interrupted(c.config.Clock.Sleep(ctx, wait), cause)
}

// interrupted adds to a context's error the fault that was being retried, if there are both.
func interrupted(err, retried error) error {
	if err == nil || retried == nil {
		return err
	}
	return fmt.Errorf("%w while retrying after: %s", err, retried.Error())
}

// IsCrash reports what servers do when their code fails: they send a 500, or hang up with no answer.
func IsCrash(err error) bool {
	return StatusOf(err) == http.StatusInternalServerError || errors.Is(err, errHungUp)
}

// mayRepeat allows a POST again only if it never left, or the server said that it turned it away.
func mayRepeat(request Request, a *attempt, refusal *StatusError) bool {
	if request.Method == http.MethodGet || request.Repeatable || !a.sent.Load() {
		return true
	}
	if refusal == nil || a.Method != request.Method {
		return false
	}
	return refusal.isThrottled() || refusal.Status == http.StatusRequestTimeout || refusal.Status == http.StatusServiceUnavailable
}

// Clock lets a test pass time without waiting.
type Clock interface {
	Now() time.Time
	// Sleep returns ctx's error if that ends first.
	Sleep(ctx context.Context, d time.Duration) error
}

type realClock struct{}

func (realClock) Now() time.Time { return time.Now() }

func (realClock) Sleep(ctx context.Context, d time.Duration) error { return connector.Sleep(ctx, d) }

// pace enforces MinInterval. It counts from when the last request really left, so one that woke late does not crowd the next.
type pace struct {
	clock    Clock
	interval time.Duration
	lock     *semaphore.Weighted
	next     time.Time
}

func (p *pace) wait(ctx context.Context) error {
	if p.interval <= 0 {
		return nil
	}
	if err := p.lock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.lock.Release(1)
	if wait := p.next.Sub(p.clock.Now()); wait > 0 {
		if err := p.clock.Sleep(ctx, wait); err != nil {
			return err
		}
	}
	p.next = p.clock.Now().Add(p.interval)
	return nil
}
