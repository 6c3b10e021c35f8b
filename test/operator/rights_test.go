package operator_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/protocol/report"
)

// right is a verb and a resource, as in "update runs/status.daybook.dev".
func right(verb, group, resource string) string {
	return strings.TrimSuffix(verb+" "+resource+"."+group, ".")
}

// usedRights holds each right that the manager has asked for since the suite began.
var usedRights sync.Map

var resourcePath = regexp.MustCompile(`^/(?:api|apis/([^/]+))/v[^/]+(?:/namespaces/[^/]+)?/([^/]+)(/[^/]+)?(/[^/]+)?$`)

func noteRight(request *http.Request) {
	parts := resourcePath.FindStringSubmatch(request.URL.Path)
	if parts == nil {
		return
	}
	group, resource, name := parts[1], parts[2]+parts[4], parts[3]
	note := func(verb string) { usedRights.Store(right(verb, group, resource), true) }
	switch {
	case request.URL.Query().Get("watch") == "true":
		// A cache lists first, wherever the API server cannot start a watch with what exists.
		note("list")
		note("watch")
	case request.Method == http.MethodPost:
		note("create")
	case request.Method == http.MethodPut:
		note("update")
	case name == "":
		note("list")
	default:
		note(strings.ToLower(request.Method))
	}
}

// rightsOf asks the API server what a user may do in a namespace, beyond what everyone may.
// A right that holds only for some objects is followed by their names.
func rightsOf(user *rest.Config, namespace string) []string {
	GinkgoHelper()
	asUser, err := client.New(user, client.Options{})
	Expect(err).NotTo(HaveOccurred())
	review := &authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: namespace}}
	Expect(asUser.Create(ctx, review)).To(Succeed())
	Expect(review.Status.Incomplete).To(BeFalse())
	var rights []string
	for _, rule := range review.Status.ResourceRules {
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				for _, verb := range rule.Verbs {
					rights = append(rights, strings.Join(append([]string{right(verb, group, resource)}, rule.ResourceNames...), " named "))
				}
			}
		}
	}
	return slices.DeleteFunc(rights, regexp.MustCompile(` (selfsubject|clustertrustbundles)`).MatchString)
}

func bind(user, kind, role string) {
	create(&rbacv1.RoleBinding{ObjectMeta: named(role), RoleRef: rbacv1.RoleRef{Kind: kind, Name: role}, Subjects: []rbacv1.Subject{{Kind: "User", Name: user}}})
}

func asManager() *rest.Config { return configOf(managerConfig.Impersonate.UserName) }

var _ = Describe("The manager's rights", func() {
	It("reach no Secret but its own certificate", func() {
		aboutSecrets := MatchRegexp(`secrets|\*`)
		Expect(rightsOf(asManager(), namespace)).To(And(ContainElement("create jobs.batch"), Not(ContainElement(aboutSecrets))))
		var own []string
		Expect(rightsOf(asManager(), managerNamespace)).To(ContainElement(aboutSecrets, &own))
		Expect(own).To(ConsistOf("get secrets named daybook-webhook-cert", "update secrets named daybook-webhook-cert"))
	})

	It("are all used", func() {
		sales := datasource("sales", "")
		sales.Spec.Files.WaitFor, sales.Spec.FailedRunsHistoryLimit = "1h", new(int32(0))
		daily := output("daily", "sales")
		sales.Spec.CalendarRef = &v1alpha1.Reference{Name: "bank"}
		create(partner(), &v1alpha1.Calendar{ObjectMeta: named("bank")}, sales, daily)
		annotate(sales, v1alpha1.AnnotationRequestedAt, "now")
		run := activeRun(sales, 1)
		succeedWith(run, v1alpha1.RunResult{Outcome: v1alpha1.OutcomeNotReady})
		Eventually(allJobs).Should(BeEmpty())
		setTime("2026-10-17T14:40:00+02:00", run)
		job := jobOf(run)
		create(&corev1.Event{
			ObjectMeta: named("quota"), Type: corev1.EventTypeWarning, Reason: "FailedCreate", Message: "over quota",
			InvolvedObject: corev1.ObjectReference{Kind: "Job", Namespace: namespace, Name: job.Name, UID: job.UID},
		})
		setTime("2026-10-17T14:41:00+02:00", run)
		Eventually(current(run)).Should(bePhase(v1alpha1.RunPending, "CannotStart"))
		exitBesideSidecar(newPod(job), 1, report.Report{Error: "refused"})
		Expect(cluster.Delete(ctx, job, client.PropagationPolicy(metav1.DeletePropagationBackground))).To(Succeed())
		idle(sales, 1)
		annotate(daily, v1alpha1.AnnotationRequestedAt, "now")
		Expect(cluster.Delete(ctx, activeRun(daily, 1))).To(Succeed())

		granted := rightsOf(asManager(), managerNamespace)
		Eventually(func() []string {
			return slices.DeleteFunc(slices.Clone(granted), func(granted string) bool {
				unnamed, _, _ := strings.Cut(granted, " named ")
				_, isUsed := usedRights.Load(unnamed)
				// The libraries patch an Event only when the same one comes again.
				return isUsed || strings.HasPrefix(granted, "patch events")
			})
		}).Should(BeEmpty())
	})
})

var _ = DescribeTable("A role for people gives Daybook's kinds, without their status", func(role, builtIn string, verbs ...string) {
	var want []string
	for _, kind := range []string{"calendars", "connections", "datasources", "outputs", "runs"} {
		for _, verb := range verbs {
			want = append(want, right(verb, v1alpha1.GroupVersion.Group, kind))
		}
	}
	bind("person", "ClusterRole", role)
	Eventually(rightsOf).WithArguments(configOf("person"), namespace).Should(ConsistOf(want))

	clusterRole := func(name string) *rbacv1.ClusterRole {
		return read(&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	for _, aggregate := range []string{"view", "edit"} {
		selector := labels.SelectorFromSet(clusterRole(aggregate).AggregationRule.ClusterRoleSelectors[0].MatchLabels)
		Expect(selector.Matches(labels.Set(clusterRole(role).Labels))).To(Equal(aggregate == builtIn), aggregate)
	}
},
	Entry("to read", "daybook-viewer", "view", "get", "list", "watch"),
	Entry("to change", "daybook-editor", "edit", "get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"),
)
