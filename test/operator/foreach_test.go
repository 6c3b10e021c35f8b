package operator_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/protocol/handover"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker"
	"daybook.dev/daybook/internal/worker/runenv"
	"daybook.dev/daybook/test/support/gnupg"
	"daybook.dev/daybook/test/support/specs"
)

// mountedSecret returns the Secret that a pod has where the worker looks for that name.
func mountedSecret(pod *corev1.Pod, name string) (map[string][]byte, error) {
	for _, mount := range pod.Spec.Containers[0].VolumeMounts {
		for _, volume := range pod.Spec.Volumes {
			if volume.Name == mount.Name && volume.Secret != nil && mount.MountPath == path.Join(handover.SecretsDir, name) {
				return read(&corev1.Secret{ObjectMeta: named(volume.Secret.SecretName)}).Data, nil
			}
		}
	}
	return nil, os.ErrNotExist
}

var _ = It("An Output signs a file for each of many stores, and its status tells which did not go", func() {
	gpg := gnupg.NewHome()
	key := gpg.NewKey("ed25519", "cv25519", "sesame", "--faked-system-time", "20250101T000000")
	files, sales, daily := newClaims(), datasource("sales", "30 2 * * *"), output("daily", "sales")
	sales.Spec.Variables = []string{"day = today-1 .. today step 1d"}
	daily.Spec.AfterRefresh, daily.Spec.ForEach, daily.Spec.Select = true, "store", []string{"units"}
	daily.Spec.Where = []v1alpha1.Filter{{Column: "_param_day", Operator: v1alpha1.Equals, Value: new("{yesterday}")}}
	to := daily.Spec.File
	to.Folder, to.Name, to.Control = "{yesterday:dd}", "{store}.csv.pgp", &v1alpha1.ControlWriting{Name: "{store}.ctl", Content: "{rows} {sha256}"}
	to.Encrypt = &v1alpha1.Encryption{
		PublicKey: string(gpg.Run(nil, "--armor", "--export")), SignWith: &v1alpha1.SigningKey{SecretRef: v1alpha1.Reference{Name: "own-key"}},
	}
	create(&corev1.Secret{ObjectMeta: named("own-key"), Data: map[string][]byte{"privateKey": key.Private(), "passphrase": []byte("sesame")}})
	create(filesConnection(), sales, daily)

	// These names do not compress.
	stores := make([]string, 60)
	for i := range stores {
		stores[i] = fmt.Sprintf("s%x", sha256.Sum256([]byte{byte(i)}))[:40]
	}
	rows := strings.Join(stores, ",1\n") + ",1\n"
	// night plays a delivery in which some stores fail, since their names differ only in letter case.
	night := func(day int, rows string) book.Day {
		GinkgoHelper()
		files.put(fmt.Sprintf("sales_202610%d.csv", day), "store,units\n"+rows)
		setTime(fmt.Sprintf("2026-10-%dT02:30:00+02:00", day+1), sales)
		files.work(sales)
		run := nextRun(daily)
		pod := newPod(jobOf(run))
		result, err := worker.Run(ctx, planOf(run), runenv.Env{
			ClaimDir: func(claim string) string { return filepath.Join(string(files), claim) }, Scratch: GinkgoT().TempDir(), Now: clock.Now,
			Secret: func(name string) (map[string][]byte, error) { return mountedSecret(pod, name) },
		})
		Expect(err).To(MatchError(ContainSubstring("could both write")))
		reported := report.Report{Result: result, Error: err.Error()}
		Expect(len(reported.Encode())).To(BeNumerically("<=", report.MaxBytes))
		exit(pod, 3, reported)
		failJob(jobOf(run), batchv1.JobReasonPodFailurePolicy, 1)
		recorded(daily, run)
		days := specs.Must(status.Days(read(daily), nil, clock.Now()))
		return days[len(days)-1]
	}

	Expect(night(17, rows+"MI,1\nmi,1\n")).To(And(
		HaveField("State", book.StateFailed), HaveField("Names", ConsistOf("store=MI", "store=mi")), HaveField("Rows", int64(60))))
	Expect(read(daily)).To(And(haveTrouble(1), haveCondition(v1alpha1.ConditionDaysComplete, "False", "DaysInTrouble", "2026-10-17 Failed", "store=MI")))
	folder := filepath.Join(string(files), "files", "17")
	Expect(os.ReadDir(folder)).To(HaveLen(2 * len(stores)))
	message := specs.Must(os.ReadFile(filepath.Join(folder, stores[0]+".csv.pgp")))
	Expect(string(gpg.Run(message, "--passphrase", "sesame", "--status-fd", "1", "--decrypt"))).To(And(
		ContainSubstring("units\n1\n"), ContainSubstring("VALIDSIG "+key.Fingerprint)))
	Expect(os.ReadFile(filepath.Join(folder, stores[0]+".ctl"))).To(BeEquivalentTo(fmt.Sprintf("1 %x", sha256.Sum256(message))))

	By("counting them when their names do not fit the pod's report")
	dismissal := &v1alpha1.Run{ObjectMeta: named("dismiss"), Spec: v1alpha1.RunSpec{
		OutputRef: &v1alpha1.Reference{Name: "daily"}, Task: v1alpha1.TaskDismiss, Days: []string{"2026-10-17"},
	}}
	create(dismissal)
	files.work(daily)
	Expect(read(daily)).To(haveTrouble(0))
	Expect(night(18, rows+strings.ToUpper(rows))).To(And(
		HaveField("Date", "2026-10-18"), HaveField("Missing", 120), HaveField("Cut", true), HaveField("Reason", HavePrefix("120 of 120 values did not go"))))
})
