package operator_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/test/support/tools"
)

var _ = Describe("Status", func() {
	It("follows kstatus as what a spec names comes and changes", func() {
		sales, connection := datasource("sales", ""), partner()
		sales.Spec.Table.ConnectionRef = &v1alpha1.Reference{Name: "partner"}
		create(sales)
		Expect(sales.Status.ObservedGeneration).To(BeEquivalentTo(-1))
		Expect(read(sales)).To(And(
			haveCondition(v1alpha1.ConditionReady, "False", "ObjectAbsent", `Connection "partner"`),
			haveCondition(v1alpha1.ConditionReconciling, "True", "ObjectAbsent"), lackCondition(v1alpha1.ConditionStalled)))

		create(connection)
		Eventually(current(connection)).Should(And(haveCondition(v1alpha1.ConditionReady, "True", "Valid"), HaveField("Status.Type", v1alpha1.ConnectionSFTP)))
		Eventually(current(sales)).Should(And(
			haveCondition(v1alpha1.ConditionReady, "False", "InvalidSpec", "spec.table.connectionRef"),
			haveCondition(v1alpha1.ConditionStalled, "True", "InvalidSpec"), lackCondition(v1alpha1.ConditionReconciling)))

		change(connection, func() {
			connection.Spec = v1alpha1.ConnectionSpec{Volume: &v1alpha1.VolumeConnection{ClaimName: "data"}}
		})
		Eventually(current(sales)).Should(And(
			haveCondition(v1alpha1.ConditionReady, "True", "Valid"), lackCondition(v1alpha1.ConditionStalled), lackCondition(v1alpha1.ConditionReconciling)))
	})

	It("turns Fresh false after staleAfter, and true again with a success", func() {
		sales := datasource("sales", "")
		sales.Spec.StaleAfter = "26h"
		create(partner(), sales, manualRun("first", "sales"))
		succeed(activeRun(sales, 1))
		Eventually(current(sales)).Should(haveCondition(v1alpha1.ConditionFresh, "True", "Fresh"))
		setTime("2026-10-18T16:30:05+02:00", sales)
		Eventually(current(sales)).Should(haveCondition(v1alpha1.ConditionFresh, "False", "Stale", "26h"))
		create(manualRun("second", "sales"))
		succeed(activeRun(sales, 2))
		Eventually(current(sales)).Should(haveCondition(v1alpha1.ConditionFresh, "True", "Fresh"))
	})

	It("stays stale while its refreshes succeed and find nothing", func() {
		sales := datasource("sales", "")
		sales.Spec.StaleAfter, sales.Spec.Files.Missing = "26h", v1alpha1.MissingAllow
		create(partner(), sales)
		var number int64
		refresh := func(result v1alpha1.RunResult) *v1alpha1.Datasource {
			GinkgoHelper()
			number++
			create(manualRun("refresh-"+strconv.FormatInt(number, 10), "sales"))
			succeedWith(activeRun(sales, number), result)
			idle(sales, number)
			return read(sales)
		}
		gap := &v1alpha1.MissingValues{Count: 1}
		upToDate := v1alpha1.RunResult{Outcome: v1alpha1.OutcomeUpToDate}
		Expect(refresh(v1alpha1.RunResult{Outcome: v1alpha1.OutcomeNoData})).To(haveCondition(v1alpha1.ConditionFresh, "Unknown", "NoSuccessYet"))
		alive := refresh(committed("1")).Status.LastSuccessTime
		setTime("2026-10-18T16:30:05+02:00", sales)
		for _, nothing := range []v1alpha1.RunResult{
			{Outcome: v1alpha1.OutcomeNoData, Missing: gap},
			{Outcome: v1alpha1.OutcomeCommitted, FilesUnchanged: 2, Missing: gap},
			{Outcome: v1alpha1.OutcomeNoData, PagesRead: 3},
			upToDate,
		} {
			Expect(refresh(nothing)).To(And(
				haveCondition(v1alpha1.ConditionFresh, "False", "Stale", "found data"), haveCondition(v1alpha1.ConditionLastRunSucceeded, "True", "Succeeded"),
				HaveField("Status.LastSuccessTime", alive)))
		}

		By("counting files that are all there, changed or not, and a range that has caught up with them")
		Expect(refresh(v1alpha1.RunResult{Outcome: v1alpha1.OutcomeCommitted, FilesUnchanged: 3})).To(haveCondition(v1alpha1.ConditionFresh, "True", "Fresh"))
		setTime("2026-10-20T16:30:05+02:00", sales)
		Expect(refresh(upToDate)).To(haveCondition(v1alpha1.ConditionFresh, "True", "Fresh"))
	})

	It("is not written again while nothing happens, nor is anything else but the lease", func() {
		nightly, manual := datasource("nightly", "30 2 * * *"), output("manual", "nightly")
		manual.Spec.File.Name = "{datetime}.csv"
		create(partner(), nightly, manual, manualRun("first", "nightly"))
		succeed(activeRun(nightly, 1))
		idle(nightly, 1)
		Eventually(current(manual)).Should(haveCondition(v1alpha1.ConditionReady, "True", "Valid"))

		Eventually(eventsOf(nightly)).Should(ContainElement(HavePrefix("RunSucceeded")))
		Eventually(eventsOf(manualRun("first", "nightly"))).ShouldNot(BeEmpty())

		writes := noteWrites(func(request *http.Request) string {
			if request.Method == http.MethodGet || strings.HasSuffix(request.URL.Path, "/leases/daybook") {
				return ""
			}
			return request.Method + " " + request.URL.Path
		})
		setTime("2026-10-17T18:45:00+02:00", nightly, manual)
		// The webhook asks about the rights of whoever woke them.
		Consistently(writes).WithTimeout(time.Second).ShouldNot(ContainElement(Not(HaveSuffix("/subjectaccessreviews"))))
	})
})

var _ = Describe("The manager", func() {
	It("cannot read users' Secrets", func() {
		secret := &corev1.Secret{ObjectMeta: named("partner-login")}
		create(secret)
		asManager, err := client.New(managerConfig, client.Options{})
		Expect(err).NotTo(HaveOccurred())
		Expect(asManager.Get(ctx, client.ObjectKeyFromObject(secret), secret)).To(MatchError(apierrors.IsForbidden, "forbidden"))
		Expect(asManager.List(ctx, &corev1.SecretList{})).To(MatchError(apierrors.IsForbidden, "forbidden"))
	})

	It("holds the lease, and answers its probes", func() {
		Eventually(current(&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: managerNamespace, Name: "daybook"}})).
			Should(HaveField("Spec.HolderIdentity", HaveValue(Not(BeEmpty()))))
		for _, probe := range []string{"healthz", "readyz"} {
			response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/%s", managerPorts[1], probe))
			Expect(err).NotTo(HaveOccurred())
			Expect(response).To(HaveHTTPStatus(http.StatusOK))
			Expect(response.Body.Close()).To(Succeed())
		}
	})

	It("links none of the data libraries", func() {
		list := exec.Command("go", "list", "-deps", "./cmd/manager")
		list.Dir = tools.Root()
		packages, err := list.Output()
		Expect(err).NotTo(HaveOccurred())
		Expect(strings.Fields(string(packages))).To(And(
			ContainElement("daybook.dev/daybook/internal/plan"),
			Not(ContainElement(MatchRegexp(`duckdb|iceberg|arrow-go|minio|pkg/sftp|excelize|daybook/internal/(worker|connector|data/(read|infer|write$|archive$))`))),
		))
	})
})

var _ = It("A feed's status is one managed field, which a server-side apply neither claims nor replaces", func() {
	sales := datasource("sales", "30 2 * * *")
	sales.TypeMeta = metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.KindDatasource}
	sales.Status.SkippedTimes = 7
	kubectl("apply", "--server-side", "--filename="+fileOf(sales))
	observed(read(sales))

	By("going on from the managed fields of an earlier release")
	stored := read(sales)
	change(stored, func() {
		for _, entry := range stored.ManagedFields {
			if entry.Subresource == "status" {
				Expect(json.Unmarshal([]byte(`{"f:status":{"f:nextScheduleTime":{},"f:skippedTimes":{}}}`), entry.FieldsV1)).To(Succeed())
			}
		}
	})
	sales.Spec.StaleAfter = "36h"
	kubectl("apply", "--server-side", "--filename="+fileOf(sales))
	observed(read(sales))
	Expect(read(sales).Status).To(And(HaveField("SkippedTimes", BeZero()), HaveField("NextScheduleTime", beTime("2026-10-18T02:30:00+02:00"))))
	Expect(json.Marshal(read(sales).ManagedFields)).To(And(ContainSubstring(`{"f:status":{}}`), Not(ContainSubstring("f:nextScheduleTime"))))
})
