package status_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan/findings"
)

func TestStatus(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Status")
}

var noon = time.Date(2026, 10, 17, 12, 0, 0, 0, time.UTC)

// brief returns each condition as "Type=Status/Reason".
func brief(conditions []metav1.Condition) (lines []string) {
	for _, c := range conditions {
		lines = append(lines, c.Type+"="+string(c.Status)+"/"+c.Reason)
	}
	return lines
}

var _ = Describe("Conditions", func() {
	valid, absent := findings.Verdict{}, findings.Verdict{Absent: []string{`Connection "partner"`}}
	invalid := findings.Verdict{Faults: field.ErrorList{field.Required(field.NewPath("spec"), "")}, Absent: absent.Absent}

	DescribeTable("follow kstatus, whatever they were before", func(verdict findings.Verdict, want ...string) {
		for _, before := range []findings.Verdict{valid, absent, invalid} {
			var object v1alpha1.ObjectStatus
			status.ConditionsOf(&object, 1, noon).SetReadiness(before)
			status.ConditionsOf(&object, 2, noon).SetReadiness(verdict)
			Expect(brief(object.Conditions)).To(ConsistOf(want))
			Expect(object.ObservedGeneration).To(BeEquivalentTo(2))
			Expect(object.Conditions).To(HaveEach(HaveField("ObservedGeneration", int64(2))))
		}
	},
		Entry("for a valid spec", valid, "Ready=True/Valid"),
		Entry("for an absent object", absent, "Ready=False/ObjectAbsent", "Reconciling=True/ObjectAbsent"),
		Entry("for a fault, even with an absent object", invalid, "Ready=False/InvalidSpec", "Stalled=True/InvalidSpec"),
	)

	It("keep their transition time, in whole seconds, while only the reason changes", func() {
		var object v1alpha1.ObjectStatus
		status.ConditionsOf(&object, 1, noon.Add(time.Millisecond)).Set("Fresh", "True", "First", "")
		status.ConditionsOf(&object, 1, noon.Add(time.Hour)).Set("Fresh", "True", "Second", "")
		Expect(object.Conditions).To(ConsistOf(And(HaveField("Reason", "Second"), HaveField("LastTransitionTime.Time", noon))))
	})

	It("shorten a long message and keep its end", func() {
		var object v1alpha1.ObjectStatus
		status.ConditionsOf(&object, 1, noon).Set("Ready", "False", "Long", strings.Repeat("x", 9000)+"the fix")
		Expect(len(object.Conditions[0].Message)).To(BeNumerically("<=", 4096))
		Expect(object.Conditions[0].Message).To(HaveSuffix("the fix"))
	})
})

var _ = DescribeTable("A Run's progress is stored, read back and announced", func(p status.Progress, succeeded, eventType string) {
	run := &v1alpha1.Run{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{v1alpha1.AnnotationNumber: "7"}}}
	p.ApplyTo(run, noon)
	Expect(status.ProgressOf(run)).To(Equal(p))
	Expect(brief(run.Status.Conditions)).To(ConsistOf("Succeeded=" + succeeded))
	Expect(run.Status.Number).To(BeEquivalentTo(7))
	Expect(run.Status.CompletionTime != nil).To(Equal(!strings.HasPrefix(succeeded, "Unknown")))
	Expect(p.Event()).To(Equal(status.Event{Type: eventType, Reason: p.Reason, Note: p.Message}))
},
	Entry("queued", status.Pending(status.ReasonQueued, "why"), "Unknown/Queued", "Normal"),
	Entry("unable to start", status.Pending(status.ReasonCannotStart, "why"), "Unknown/CannotStart", "Warning"),
	Entry("retrying", status.Running(status.ReasonRetrying, "why"), "Unknown/Retrying", "Warning"),
	Entry("failed", status.Failed(status.ReasonPermanentFault, "why"), "False/LastingFault", "Warning"),
	Entry("succeeded", status.Progress{Phase: v1alpha1.RunSucceeded, Reason: "Committed", Message: "why"}, "True/Committed", "Normal"),
)

var _ = It("A Run's pinned snapshots are read back, including one that is not known", func() {
	run := &v1alpha1.Run{}
	status.PinSnapshots(run, []v1alpha1.SeenRefresh{{Datasource: "sales", Refresh: v1alpha1.Refresh{Snapshot: "12"}}, {Datasource: "stock"}})
	Expect(run.Annotations).To(HaveKeyWithValue(v1alpha1.AnnotationSnapshots, "sales=12,stock="))
	Expect(status.PinnedSnapshots(run)).To(Equal(map[string]string{"sales": "12", "stock": ""}))
})

var _ = DescribeTable("A Run that cannot start is stuck", func(cause string, after time.Duration) {
	start := time.Date(2026, 10, 15, 2, 30, 0, 0, time.UTC)
	run := &v1alpha1.Run{Status: v1alpha1.RunStatus{StartTime: status.Seconds(start)}}
	status.Pending(status.ReasonCannotStart, cause).ApplyTo(run, start)
	Expect(status.Stuck(run, start.Add(after))).To(Equal(cause))
	if after > 0 {
		Expect(status.Stuck(run, start.Add(after-time.Second))).To(BeEmpty())
	}
},
	Entry("at once without its Secret", `secret "login" not found`, time.Duration(0)),
	Entry("at once without its claim", `0/1 nodes are available: persistentvolumeclaim "inbox" not found. preemption: 0/1 nodes are available`, time.Duration(0)),
	Entry("at once when its claim is going", `0/1 nodes are available: persistentvolumeclaim "inbox" is being deleted.`, time.Duration(0)),
	Entry("only later without the claim that the manager makes", `0/1 nodes are available: persistentvolumeclaim "daybook-tables" not found.`, 15*time.Minute),
	Entry("only later without a node", "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims", 15*time.Minute),
)
