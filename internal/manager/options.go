package manager

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/clock"

	"daybook.dev/daybook/internal/controller"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/plan/lookup"
	"daybook.dev/daybook/internal/plan/resolve"
)

// Options are the manager's settings.
type Options struct {
	controller.Options
	Namespace      string
	LeaderElect    bool
	HealthAddress  string
	MetricsAddress string
	WebhookAddress string
	PprofAddress   string
	// WatchNamespaces is empty for all of them.
	WatchNamespaces []string
	// CertificateClock is separate from Clock, since the API server validates a certificate against the real time.
	CertificateClock clock.Clock
}

// ParseOptions reads the settings from arguments and the environment. flags may hold other flags already.
func ParseOptions(flags *flag.FlagSet, args []string, getenv func(string) string) (Options, error) {
	limits, err := resolve.LimitsFromEnv(getenv)
	if err != nil {
		return Options{}, err
	}
	o := Options{Options: controller.Options{Rules: lookup.Rules{Limits: limits}, Clock: clock.RealClock{}}, CertificateClock: clock.RealClock{}}
	// GKE's Standard clusters serve Autopilot's API group too, but name their nodes gke-.
	o.IsAutopilot = strings.HasPrefix(getenv("NODE_NAME"), "gk3-")
	claimSize := resource.QuantityValue{Quantity: resource.MustParse("10Gi")}

	flags.StringVar(&o.WorkerImage, "worker-image", getenv("WORKER_IMAGE"), "the image of Runs' pods (WORKER_IMAGE)")
	flags.StringVar(&o.Namespace, "namespace", cmp.Or(getenv("POD_NAMESPACE"), "daybook-system"), "the manager's own namespace (POD_NAMESPACE)")
	flags.BoolVar(&o.LeaderElect, "leader-elect", true, "run the controllers in one replica at a time")
	flags.StringVar(&o.HealthAddress, "health-probe-bind-address", ":8081", "where /healthz and /readyz are served")
	flags.StringVar(&o.MetricsAddress, "metrics-bind-address", "0", "where /metrics is served; 0 for nowhere")
	flags.StringVar(&o.WebhookAddress, "webhook-bind-address", ":9443", "where the webhook is served")
	flags.StringVar(&o.PprofAddress, "pprof-bind-address", "0", "where Go's profiles are served, to anyone who can reach it; 0 for nowhere")
	flags.Var(&claimSize, "table-claim-size", "the size of each namespace's claim daybook-tables")
	flags.StringVar(&o.TableClaimClass, "table-claim-class", "", "the storage class of those claims (default: the cluster's)")
	flags.IntVar(&o.MaxActiveRuns, "max-active-runs", 100, "how many Runs may have a Job at once, shared fairly among namespaces; 0 for any number")
	flags.IntVar(&o.Rules.Limits.MaxValues, "max-values", limits.MaxValues, "the cap on a variable's values and on combinations (PLACEHOLDERS__MAX_VALUES)")
	flags.IntVar(&o.Rules.Limits.MaxAPICalls, "max-api-calls", limits.MaxAPICalls, "the cap on the calls that one refresh makes to an API (API__MAX_CALLS)")
	allowedKeys := flags.String("allowed-pod-keys", "", "the keys that spec.worker may use in labels and annotations, with commas; a final * makes a prefix")
	flags.StringVar(&o.Rules.Proxy.URL, "proxy", "", "the proxy of Connections that name none: http://HOST:PORT or socks5://HOST:PORT")
	noProxy := flags.String("no-proxy", "", "the domains, addresses and ranges that --proxy is not used for, beside the cluster's Services, with commas")
	flags.Func("watch-namespaces", "the only namespaces whose objects are run, with commas (default: all)", o.watch)
	if err := flags.Parse(args); err != nil {
		return Options{}, err
	}
	o.TableClaimSize, o.Rules.AllowedPodKeys = claimSize.Quantity, splitList(*allowedKeys)
	o.Rules.Proxy.NoProxy = splitList(*noProxy)
	return o, cmp.Or(o.check(), checkProxy(o.Rules.Proxy))
}

func splitList(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

// checkProxy is no flag.Func, whose error would repeat a URL that may hold a password.
func checkProxy(proxy connections.DefaultProxy) error {
	if _, err := connections.ParseProxyURL(proxy.URL); err != nil && proxy.URL != "" {
		return fmt.Errorf("--proxy: %w", err)
	}
	for i, item := range proxy.NoProxy {
		if err := connections.CheckNoProxy(item); err != nil {
			return fmt.Errorf("--no-proxy, item %d: %w", i+1, err)
		}
	}
	return nil
}

func (o Options) check() error {
	switch {
	case o.WorkerImage == "":
		return errors.New("no image for Runs' pods: set --worker-image or WORKER_IMAGE")
	case o.Rules.Limits.MaxValues < 1:
		return errors.New("--max-values must be at least 1")
	case o.Rules.Limits.MaxAPICalls < 1:
		return errors.New("--max-api-calls must be at least 1")
	case o.MaxActiveRuns < 0:
		return errors.New("--max-active-runs must be 0 or more")
	case o.TableClaimSize.Sign() <= 0:
		return errors.New("--table-claim-size must be more than 0")
	default:
		return nil
	}
}
