// Package remote makes Runs on a cluster and follows them, with the rights of whoever calls.
package remote

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/protocol/names"
	"daybook.dev/daybook/internal/protocol/seal"
)

// fieldManager is not the program's name, since Flux undoes the changes of any manager that starts with kubectl.
const fieldManager = "daybook-cli"

// Cluster is a client of one API server.
type Cluster struct {
	// Client knows Daybook's kinds and the core ones.
	Client client.WithWatch
	pods   corev1client.PodsGetter
	// key opens the rows that this process's dry runs show.
	key seal.Key
}

// Connect sends no request yet.
func Connect(config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	// Admission's warnings are previews, and a Run's status repeats any that matters.
	config.WarningHandler = rest.NoWarnings{}
	if config.QPS == 0 {
		config.QPS, config.Burst = 50, 300 // As kubectl's discovery has them.
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(v1alpha1.AddToScheme(scheme), corev1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	objects, err := client.NewWithWatch(config, client.Options{Scheme: scheme, FieldOwner: fieldManager})
	if err != nil {
		return nil, err
	}
	pods, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	key, err := seal.NewKey()
	if err != nil {
		return nil, err
	}
	return &Cluster{Client: objects, pods: pods, key: key}, nil
}

// Create stores a Run that is to be followed. A dry run gets the key to which it seals any rows.
func (c *Cluster) Create(ctx context.Context, run *v1alpha1.Run) error {
	if !run.Spec.DryRun {
		return c.Client.Create(ctx, run)
	}
	run.Spec.PublicKey = c.key.Public()
	// A release that does not know the field would drop it, and log the rows as they are.
	err := c.Client.Create(ctx, run, client.FieldValidation(metav1.FieldValidationStrict))
	if apierrors.IsBadRequest(err) && strings.Contains(err.Error(), "unknown field") {
		return fmt.Errorf("the cluster's release of Daybook cannot encrypt the rows that it shows: upgrade it (%w)", err)
	}
	return err
}

// Discard deletes an object and all that it owns, even after ctx has ended, as at Ctrl-C.
func (c *Cluster) Discard(ctx context.Context, object client.Object) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	return client.IgnoreNotFound(c.Client.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground)))
}

// Explain adds advice to the error from a cluster that does not know Daybook's kinds.
func Explain(err error) error {
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("the cluster does not have Daybook: install it, choose another cluster with --context, or work on manifests with -f (%w)", err)
	}
	return err
}

// NewRun returns a Run of a stored feed, not yet created. Like a scheduled one it is pruned, and deleted with its parent.
func NewRun(feed v1alpha1.Feed, spec v1alpha1.RunSpec) *v1alpha1.Run {
	purpose := "cli"
	if spec.Show != nil {
		purpose = "show"
	}
	return status.NewRun(feed, names.Manual(feed, purpose, string(uuid.NewUUID())), v1alpha1.TriggerCLI, spec)
}

// Message returns the message of a Run's Succeeded condition.
func Message(run *v1alpha1.Run) string {
	if condition := meta.FindStatusCondition(run.Status.Conditions, v1alpha1.ConditionSucceeded); condition != nil {
		return condition.Message
	}
	return "waiting for the manager to take it up"
}

// IsHeldUp reports whether a Run waits for more than the usual start of its pod.
func IsHeldUp(run *v1alpha1.Run) bool {
	condition := meta.FindStatusCondition(run.Status.Conditions, v1alpha1.ConditionSucceeded)
	return condition != nil && run.Status.Phase == v1alpha1.RunPending && condition.Reason != status.ReasonStarting
}
