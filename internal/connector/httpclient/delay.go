package httpclient

import (
	"cmp"
	"math"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"daybook.dev/daybook/internal/lazy"
)

const (
	firstBackoff = time.Second
	maxBackoff   = 30 * time.Second
	// Most rate limits count by the minute, and some count refused requests too. From firstThrottle on, the last of the
	// usual five waits is a whole such window.
	firstThrottle  = 4 * time.Second
	throttleWindow = time.Minute
	// MaxRetryAfter is the longest wait that a server can ask for.
	MaxRetryAfter = 5 * time.Minute
)

// limitExceeded matches how GitHub and Google word a 403 that throttles.
var limitExceeded = lazy.Regexp(`(?i)rate.?limit.?exceeded|exceeded .{0,30}rate.?limit`)

// isThrottled reports a refusal for asking too often. Some APIs add a reset to every answer, so it is no sign while requests remain.
func (e *StatusError) isThrottled() bool {
	remaining := rateLimit(e.Header, "Remaining")
	isUsedUp := remaining == "0" || remaining == "" && rateLimit(e.Header, "Reset") != ""
	return e.Status == http.StatusTooManyRequests || e.Status == http.StatusForbidden &&
		(isUsedUp || e.Header.Get("Retry-After") != "" || limitExceeded().Match(e.Body))
}

func rateLimit(header http.Header, name string) string {
	return cmp.Or(header.Get("X-RateLimit-"+name), header.Get("X-Rate-Limit-"+name), header.Get("RateLimit-"+name))
}

// delay returns how long to wait after a try. Only a rate limit's reset can be further off than MaxRetryAfter.
func delay(tries int, refusal *StatusError, now time.Time) time.Duration {
	if refusal == nil {
		return backoff(tries, firstBackoff, maxBackoff)
	}
	// The two clocks may differ.
	if date, err := http.ParseTime(refusal.Header.Get("Date")); err == nil {
		now = date
	}
	retryAfter, reset := retryAfterIn(refusal.Header, now), resetIn(refusal.Header, now)
	switch {
	case retryAfter > 0:
		return min(retryAfter, MaxRetryAfter)
	case !refusal.isThrottled():
		return backoff(tries, firstBackoff, maxBackoff)
	case reset > MaxRetryAfter:
		return reset
	case reset > 0:
		// The server may have rounded down.
		return min(reset+time.Second, MaxRetryAfter)
	case refusal.Status == http.StatusForbidden:
		// GitHub may ban a client that is back sooner.
		return backoff(tries, throttleWindow, throttleWindow)
	default:
		return backoff(tries, firstThrottle, throttleWindow)
	}
}

func backoff(tries int, first, longest time.Duration) time.Duration {
	wait := min(first<<min(tries-1, 10), longest)
	return wait + rand.N(wait/4)
}

func retryAfterIn(header http.Header, now time.Time) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(text, 64); err == nil {
		return durationOf(seconds)
	}
	return until(text, now)
}

// resetIn returns how long a limit that is used up lasts. APIs give seconds from now, or a time in any form.
func resetIn(header http.Header, now time.Time) time.Duration {
	const epochSeconds, epochMilliseconds = 1e9, 1e12 // Both are in 2001.
	text, remaining := rateLimit(header, "Reset"), rateLimit(header, "Remaining")
	switch number, err := strconv.ParseFloat(text, 64); {
	case remaining != "" && remaining != "0":
		return 0
	case err != nil:
		return until(text, now)
	case number >= epochMilliseconds:
		return durationOf(number/1000 - float64(now.Unix()))
	case number >= epochSeconds:
		return durationOf(number - float64(now.Unix()))
	default:
		return durationOf(number)
	}
}

// until returns 0 for a text that is no date.
func until(date string, now time.Time) time.Duration {
	at, err := http.ParseTime(date)
	if err != nil {
		at, _ = time.Parse(time.RFC3339, date)
	}
	return max(at.Sub(now), 0)
}

func durationOf(seconds float64) time.Duration {
	if math.IsNaN(seconds) {
		return 0
	}
	return time.Duration(min(max(seconds, 0), math.MaxInt32) * float64(time.Second))
}
