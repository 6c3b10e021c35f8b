// Package webhook refuses bad specs as they are saved, and previews good ones.
package webhook

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/lookup"
)

// The controller's own Runs bypass the webhook, so that an invalid one is stored and fails where people can see it.
// Every Run is validated again when it starts.
//
// +kubebuilder:webhookconfiguration:mutating=false,name=daybook
// +kubebuilder:webhook:name=specs.daybook.dev,path=/validate,serviceName=daybook-webhook,serviceNamespace=daybook-system,mutating=false,failurePolicy=fail,sideEffects=None,admissionReviewVersions=v1,groups=daybook.dev,versions=v1alpha1,resources=calendars;connections;datasources;outputs,verbs=create;update
// +kubebuilder:webhook:name=runs.daybook.dev,path=/validate,serviceName=daybook-webhook,serviceNamespace=daybook-system,mutating=false,failurePolicy=fail,sideEffects=None,admissionReviewVersions=v1,groups=daybook.dev,versions=v1alpha1,resources=runs,verbs=create,patch=`{"objectSelector":{"matchExpressions":[{"key":"daybook.dev/trigger","operator":"NotIn","values":["schedule","request","refresh","book"]}]}}`

// Path is where the API server sends every kind.
const Path = "/validate"

// Validator is the admission handler.
type Validator struct {
	// Reader must not be a cache: the object that a spec names is often saved a moment before it.
	Reader client.Reader
	// Reviewer creates SubjectAccessReviews.
	Reviewer client.Writer
	Rules    lookup.Rules
	Clock    clock.PassiveClock
}

// review is what was found in one object.
type review struct {
	findings.Verdict
	// uses is what the object names that its author must be allowed to use.
	uses []use
}

// Handle implements admission.Handler.
func (v *Validator) Handle(ctx context.Context, request admission.Request) admission.Response {
	found, err := v.review(ctx, request)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	denials, err := denied(ctx, v.Reviewer, request, found.uses)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	if found.Faults = append(found.Faults, denials...); len(found.Faults) > 0 {
		refusal := apierrors.NewInvalid(v1alpha1.GroupVersion.WithKind(request.Kind.Kind).GroupKind(), request.Name, found.Faults).Status()
		return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{Result: &refusal}}
	}
	return admission.Allowed("").WithWarnings(found.AdmissionWarnings()...)
}

func (v *Validator) review(ctx context.Context, request admission.Request) (review, error) {
	switch request.Kind.Kind {
	case v1alpha1.KindCalendar:
		return v.reviewCalendar(request)
	case v1alpha1.KindConnection:
		return v.reviewConnection(ctx, request)
	case v1alpha1.KindRun:
		return v.reviewRun(ctx, request)
	default:
		return v.reviewFeed(ctx, request)
	}
}

func (v *Validator) reviewCalendar(request admission.Request) (review, error) {
	calendar, old := &v1alpha1.Calendar{}, &v1alpha1.Calendar{}
	if err := decode(request, calendar, old); err != nil || keepsSpec(request, calendar, old) {
		return review{}, err
	}
	return review{Verdict: check.Calendar(calendar, v.Clock.Now())}, nil
}

func (v *Validator) reviewConnection(ctx context.Context, request admission.Request) (review, error) {
	connection, old := &v1alpha1.Connection{}, &v1alpha1.Connection{}
	if err := decode(request, connection, old); err != nil || keepsSpec(request, connection, old) {
		return review{}, err
	}
	accounts, err := usesOfIdentity(ctx, v.Reader, connection, old)
	if err != nil {
		return review{}, err
	}
	// The old spec counts too. Otherwise anyone could remove the Secret and point the Connection's feeds elsewhere.
	uses := slices.Concat(usesOfConnection(&connection.Spec), usesOfConnection(&old.Spec), accounts)
	return review{connections.Check(connection), uses}, nil
}

func (v *Validator) reviewFeed(ctx context.Context, request admission.Request) (review, error) {
	feed, old := lookup.NewFeed(request.Kind.Kind), lookup.NewFeed(request.Kind.Kind)
	if err := decode(request, feed, old); err != nil || keepsSpec(request, feed, old) {
		return review{}, err
	}
	if !isUpdate(request) {
		old = nil
	}
	world, err := v.world(ctx, feed)
	if err != nil {
		return review{}, err
	}
	return review{check.Feed(feed, old, world), usesOfFeed(feed)}, nil
}

func (v *Validator) reviewRun(ctx context.Context, request admission.Request) (review, error) {
	run := &v1alpha1.Run{}
	// A restored Run is history, whatever has become of its parent since.
	if err := decode(request, run, &v1alpha1.Run{}); err != nil || run.Restored() {
		return review{}, err
	}
	parent, err := lookup.Parent(ctx, v.Reader, run)
	if err != nil {
		return review{}, err
	}
	world, err := v.world(ctx, parent)
	if err != nil {
		return review{}, err
	}
	return review{Verdict: check.Run(run, world)}, nil
}

func (v *Validator) world(ctx context.Context, feed v1alpha1.Feed) (check.World, error) {
	world, err := v.Rules.World(ctx, v.Reader, feed, v.Clock.Now())
	if err == nil {
		err = lookup.AddSharedClaim(ctx, v.Reader, feed, &world)
	}
	return world, err
}

func isUpdate(request admission.Request) bool { return request.Operation == admissionv1.Update }

// keepsSpec reports an update of metadata alone. That is always allowed, since the garbage collector needs one to
// finish a deletion. The API server sets the generation before it calls the webhook.
func keepsSpec(request admission.Request, object, old client.Object) bool {
	return isUpdate(request) && object.GetGeneration() == old.GetGeneration()
}

func decode(request admission.Request, object, old runtime.Object) error {
	err := json.Unmarshal(request.Object.Raw, object)
	if err == nil && isUpdate(request) {
		err = json.Unmarshal(request.OldObject.Raw, old)
	}
	if err != nil {
		return fmt.Errorf("reading the %s: %w", request.Kind.Kind, err)
	}
	return nil
}
