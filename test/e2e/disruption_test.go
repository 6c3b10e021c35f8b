//go:build e2e

package e2e_test

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"daybook.dev/daybook/api/v1alpha1"
)

// A disruption is something that befalls the first Run of a Datasource, while that holds the only slot of its Connection
// and a neighbour waits for it.
type disruption struct {
	// name is the Datasource's and its Connection's.
	name string
	// spec is more of the Datasource, and fix a patch to it that does what the Run's message advises.
	spec []string
	fix  string
	// until ends the range of days. Default: secondDay.
	until                    string
	recordBytes, answerBytes int
	// strike is called once the worker is at work.
	strike func(context.Context, *disruption)

	api *feedAPI
	run v1alpha1.Run
}

func (m *disruption) neighbour() string { return m.name + "-neighbour" }

func (m *disruption) begin(ctx context.Context, team namespace) {
	m.api = startFeedAPI(m.recordBytes, m.answerBytes)
	team.apply(ctx, m.api.connection(m.name, 1),
		feed(m.name, m.name, "/held", cmp.Or(m.until, secondDay), m.spec...), feed(m.neighbour(), m.name, "/plain", secondDay))
	team.request(ctx, "datasource/"+m.name)
}

// queueUp puts the neighbour behind the Run's slot, and a scheduled time behind the Run itself. The Run has its Job, so
// the fix is only for later Runs.
func (m *disruption) queueUp(ctx context.Context, team namespace) {
	m.run = team.awaitRun(ctx, m.name, 1, HaveField("Status.Job", Not(BeEmpty())))
	team.request(ctx, "datasource/"+m.neighbour())
	team.awaitRun(ctx, m.neighbour(), 1, withReason("WaitingForSlot"))
	team.patch(ctx, "datasource/"+m.name, fmt.Sprintf(`spec: {schedule: "* * * * *", api: {path: /open}, %s}`, m.fix))
}

// neverAttached takes the volume's name. No program serves its driver, so the attachment stays unanswered.
const neverAttached = `apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  csi: {driver: absent.daybook.dev, volumeHandle: %[1]s}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: stuck}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
  storageClassName: ""
  volumeName: %[1]s
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: sound}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: daybook.dev/v1alpha1
kind: Connection
metadata: {name: archive}
spec:
  volume: {claimName: stuck}
`

// All the disruptions are set going first, so that their waits overlap.
var _ = Describe("A Run on a real node", Ordered, ContinueOnFailure, func() {
	var team namespace

	podOf := func(ctx context.Context, m *disruption) string {
		GinkgoHelper()
		pod, err := team.Run(ctx, "get", "pods", "--selector=batch.kubernetes.io/job-name="+m.run.Status.Job, "--output=jsonpath={.items[0].metadata.name}")
		Expect(err).NotTo(HaveOccurred())
		return pod
	}
	remove := func(ctx context.Context, args ...string) {
		GinkgoHelper()
		Expect(team.Run(ctx, append([]string{"delete", "--wait=false"}, args...)...)).Error().To(Succeed())
	}
	answer := func(_ context.Context, m *disruption) { m.api.release() }

	var (
		unattached = &disruption{name: "unattached", spec: []string{"table: {connectionRef: {name: archive}}", "timeout: 40s"}, fix: "timeout: 1h, worker: {securityContext: {fsGroup: 65532}}"}
		evicted    = &disruption{name: "evicted", strike: func(ctx context.Context, m *disruption) {
			pod := podOf(ctx, m)
			evict := team.Command(ctx, "create", "--filename=-", "--raw=/api/v1/namespaces/"+team.Namespace+"/pods/"+pod+"/eviction")
			evict.Stdin = strings.NewReader(fmt.Sprintf(`{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": %q}}`, pod))
			Expect(evict.CombinedOutput()).To(ContainSubstring("Success"))
		}}
		// The worker counts the bytes of its rows, a little over 20 KiB. The kubelet counts whole blocks, and allows an eighth more than scratchSize.
		overflowing = &disruption{
			name: "overflowing", until: "2026-04-01", recordBytes: 200, spec: []string{"worker: {scratchSize: 21Ki}"}, fix: "worker: {scratchSize: 64Mi}",
			strike: func(_ context.Context, m *disruption) { m.api.releaseLaterDays() },
		}
		bulky = &disruption{
			name: "bulky", recordBytes: 3 << 19, spec: []string{"worker: {scratchSize: 1Mi}"}, fix: "worker: {scratchSize: 64Mi}", strike: answer,
		}
		starved = &disruption{
			name: "starved", answerBytes: 90 << 20, spec: []string{"worker: {resources: {limits: {memory: 64Mi}}}"},
			fix: "worker: {resources: {limits: {memory: 512Mi}}}", strike: answer,
		}
		jobless   = &disruption{name: "jobless", strike: func(ctx context.Context, m *disruption) { remove(ctx, "job", m.run.Status.Job) }}
		podless   = &disruption{name: "podless", strike: func(ctx context.Context, m *disruption) { remove(ctx, "pod", podOf(ctx, m)) }}
		cancelled = &disruption{name: "cancelled", strike: func(ctx context.Context, m *disruption) { remove(ctx, "run", m.run.Name) }}
	)

	BeforeAll(func(ctx context.Context) {
		team = newNamespace(ctx)
		team.apply(ctx, fmt.Sprintf(neverAttached, team.Namespace))
		DeferCleanup(func(ctx context.Context) { remove(ctx, "persistentvolume", team.Namespace) })
		// Its timeout is running, so it does not wait for the others.
		unattached.begin(ctx, team)
		unattached.queueUp(ctx, team)
		team.patch(ctx, "connection/archive", "spec: {volume: {claimName: sound}}")

		others := []*disruption{evicted, overflowing, starved, bulky, jobless, podless, cancelled}
		for _, m := range others {
			m.begin(ctx, team)
		}
		for _, m := range others {
			m.queueUp(ctx, team)
			Eventually(m.api.heldRuns.Load).Should(BeEquivalentTo(1), "the worker of %s should call the API", m.name)
			m.strike(ctx, m)
		}
	})

	AfterEach(func(ctx context.Context) {
		if CurrentSpecReport().Failed() {
			printState(ctx, team.Kubectl)
		}
	})

	endsAs := func(ctx context.Context, m *disruption, reason string, message types.GomegaMatcher) {
		GinkgoHelper()
		m.run = team.awaitRun(ctx, m.name, 1, inPhase(v1alpha1.RunFailed))
		Expect(m.run).To(And(withReason(reason), saying(message)))
	}
	// goesOn shows that the slot was freed, that the Run is no longer the active one, and that the fix works.
	goesOn := func(ctx context.Context, m *disruption) {
		GinkgoHelper()
		team.awaitRun(ctx, m.neighbour(), 1, inPhase(v1alpha1.RunSucceeded))
		next := team.awaitRun(ctx, m.name, 2, inPhase(v1alpha1.RunSucceeded))
		Expect(next.Labels).To(HaveKeyWithValue(v1alpha1.LabelTrigger, v1alpha1.TriggerSchedule))
		team.patch(ctx, "datasource/"+m.name, "spec: {suspend: true}")
	}
	podStatus := func(ctx context.Context, m *disruption, path string) (string, error) {
		return team.Run(ctx, "get", "pod", podOf(ctx, m), "--output=jsonpath={.status."+path+"}")
	}

	It("outlives an eviction with its slot and without a retry, and records it", func(ctx context.Context) {
		Eventually(evicted.api.heldRuns.Load).Should(BeEquivalentTo(2), "a second pod should call the API")
		team.awaitRun(ctx, evicted.neighbour(), 1, withReason("WaitingForSlot"))
		evicted.api.release()

		run := team.awaitRun(ctx, evicted.name, 1, inPhase(v1alpha1.RunSucceeded))
		cause := MatchRegexp(`its pod \S+ was evicted \(Eviction API.*no retry is used up`)
		Expect(run.Status.Conditions).To(ContainElement(And(HaveField("Type", v1alpha1.ConditionDisrupted), HaveField("Message", cause))))
		Eventually(team.eventsOf(ctx, run.Name)).WithTimeout(eventDelay).Should(cause)
		goesOn(ctx, evicted)
	})

	It("names the memory limit when the kernel kills its worker", func(ctx context.Context) {
		endsAs(ctx, starved, "RetriesExhausted", ContainSubstring("ran out of memory: raise spec.worker.resources.limits.memory"))
		Expect(podStatus(ctx, starved, "containerStatuses[0].state.terminated.exitCode")).To(Equal("137"))
		goesOn(ctx, starved)
	})

	It("names scratchSize when the kubelet finds its scratch space overfull", func(ctx context.Context) {
		endsAs(ctx, overflowing, "RetriesExhausted", ContainSubstring("ran out of scratch space: raise spec.worker.scratchSize"))
		Expect(podStatus(ctx, overflowing, "reason")).To(Equal("Evicted"))
		goesOn(ctx, overflowing)
	})

	It("names scratchSize when its worker sees that the rows will not fit", func(ctx context.Context) {
		endsAs(ctx, bulky, "LastingFault", ContainSubstring("scratch space: raise spec.worker.scratchSize"))
		goesOn(ctx, bulky)
	})

	It("fails when its Job is deleted", func(ctx context.Context) {
		endsAs(ctx, jobless, "JobDeleted", Equal("its Job was deleted before it ended: create another Run to repeat it"))
		goesOn(ctx, jobless)
	})

	It("fails when its last pod is deleted", func(ctx context.Context) {
		// The worker's own words are there only if the pod outlasts the Job's end.
		endsAs(ctx, podless, "RetriesExhausted", MatchRegexp("pod was (deleted|told to stop) before"))
		goesOn(ctx, podless)
	})

	It("is stopped when it is deleted, and its parent says so", func(ctx context.Context) {
		goesOn(ctx, cancelled)
		Eventually(team.eventsOf(ctx, cancelled.name)).WithTimeout(eventDelay).Should(ContainSubstring(
			"RunCancelled: Run %s was deleted while it was active: create another Run to repeat it", cancelled.run.Name))
		Expect(team.Run(ctx, "get", "jobs,pods", "--output=name")).NotTo(ContainSubstring(cancelled.run.Name))
	})

	It("names the claim whose volume never attaches, and ends at its timeout", func(ctx context.Context) {
		endsAs(ctx, unattached, "TimedOut", MatchRegexp(`spec\.timeout \(40s\): waiting for its node to attach .* claims \(stuck\).*check those volumes`))
		goesOn(ctx, unattached)
	})
})
