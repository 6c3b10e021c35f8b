// Package manager puts the webhook, its certificate and the controllers into one process.
package manager

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	webhookserver "sigs.k8s.io/controller-runtime/pkg/webhook"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller"
	"daybook.dev/daybook/internal/controller/cache"
	"daybook.dev/daybook/internal/manager/certificate"
	"daybook.dev/daybook/internal/manager/metrics"
	"daybook.dev/daybook/internal/manager/webhook"
	"daybook.dev/daybook/internal/version"
)

// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=daybook-system,resources=leases,verbs=create
// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=daybook-system,resources=leases,resourceNames=daybook,verbs=get;update
// +kubebuilder:rbac:groups="",namespace=daybook-system,resources=events,verbs=create;patch

// Run serves until ctx ends or leadership is lost. The process must then exit, since the lease is released at once.
func Run(ctx context.Context, cluster *rest.Config, options Options) error {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	keeper := &certificate.Keeper{Namespace: options.Namespace, Clock: options.CertificateClock}
	server, err := webhookServer(options.WebhookAddress, keeper)
	if err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(cluster, ctrl.Options{
		Scheme:                        scheme,
		Cache:                         cache.Options(options.WatchNamespaces),
		WebhookServer:                 server,
		Metrics:                       metricsserver.Options{BindAddress: options.MetricsAddress, FilterProvider: metrics.OneAtATime},
		HealthProbeBindAddress:        options.HealthAddress,
		PprofBindAddress:              options.PprofAddress,
		LeaderElection:                options.LeaderElect,
		LeaderElectionID:              "daybook",
		LeaderElectionNamespace:       options.Namespace,
		LeaderElectionReleaseOnCancel: true,
		// Controller names must be unique in a process, but tests start several managers in one.
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return fmt.Errorf("connecting to the cluster: %w", err)
	}

	if err := checkRights(ctx, mgr.GetAPIReader(), options.WatchNamespaces); err != nil {
		return err
	}

	keeper.Reader, keeper.Writer = mgr.GetAPIReader(), mgr.GetClient()
	mgr.GetWebhookServer().Register(webhook.Path, &webhookserver.Admission{Handler: &webhook.Validator{
		Reader: mgr.GetAPIReader(), Reviewer: mgr.GetClient(), Rules: options.Rules, Clock: options.Clock,
	}})
	if err := errors.Join(
		mgr.Add(keeper),
		mgr.AddHealthzCheck("process", healthz.Ping),
		// The check makes a TLS handshake, so it waits for the certificate too.
		mgr.AddReadyzCheck("webhook", server.StartedChecker()),
		controller.Setup(ctx, mgr, options.Options),
	); err != nil {
		return fmt.Errorf("setting up: %w", err)
	}
	if options.MetricsAddress != "0" {
		unregister, err := metrics.Register(ctx, mgr.GetCache(), mgr.Elected())
		if err != nil {
			return err
		}
		defer unregister()
	}
	mgr.GetLogger().Info("Starting Daybook", "version", version.Version, "watchNamespaces", options.WatchNamespaces)
	return mgr.Start(ctx)
}

func webhookServer(address string, keeper *certificate.Keeper) (webhookserver.Server, error) {
	bind, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--webhook-bind-address: %w", err)
	}
	options := webhookserver.Options{Port: bind.Port, TLSOpts: []func(*tls.Config){
		func(config *tls.Config) { config.GetCertificate = keeper.GetCertificate },
	}}
	if bind.IP != nil {
		options.Host = bind.IP.String()
	}
	return &webhook.DrainingServer{Server: webhookserver.NewServer(options), Clock: clock.RealClock{}}, nil
}
