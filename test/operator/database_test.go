package operator_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/job"
	"daybook.dev/daybook/internal/protocol/handover"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker"
	"daybook.dev/daybook/test/support/servers"
)

// runPod gives the real worker a pod's arguments, and a folder that holds nothing but what the pod mounts.
func runPod(pod *corev1.Pod) {
	GinkgoHelper()
	root, container := GinkgoT().TempDir(), pod.Spec.Containers[0]
	volumes := map[string]corev1.Volume{}
	for _, volume := range pod.Spec.Volumes {
		volumes[volume.Name] = volume
	}
	for _, mount := range container.VolumeMounts {
		var files map[string][]byte
		if volume := volumes[mount.Name]; volume.Secret != nil {
			files = read(&corev1.Secret{ObjectMeta: named(volume.Secret.SecretName)}).Data
		} else if volume.DownwardAPI != nil {
			files = map[string][]byte{volume.DownwardAPI.Items[0].Path: []byte(pod.Annotations[job.AnnotationPlan])}
		}
		Expect(os.MkdirAll(filepath.Join(root, mount.MountPath), 0o755)).To(Succeed())
		for name, content := range files {
			Expect(os.WriteFile(filepath.Join(root, mount.MountPath, name), content, 0o600)).To(Succeed())
		}
	}
	reportFile := filepath.Join(root, handover.ReportPath)
	Expect(os.MkdirAll(filepath.Dir(reportFile), 0o755)).To(Succeed())
	var args []string
	for _, arg := range container.Args {
		args = append(args, strings.Replace(arg, "=/", "="+root+"/", 1))
	}
	// The worker sets these two for its whole process.
	defer slog.SetDefault(slog.Default())
	defer syscall.Umask(syscall.Umask(0o002))
	code := worker.RunInPod(ctx, args, GinkgoWriter, clock.Now)
	message, err := os.ReadFile(reportFile)
	Expect(err).NotTo(HaveOccurred())
	Expect(code).To(BeZero(), string(message))
	reported, err := report.Decode(string(message))
	Expect(err).NotTo(HaveOccurred())
	exit(pod, 0, reported)
}

var _ = Describe("A Datasource that reads PostgreSQL", func() {
	It("gets its login by a mount, from a Connection that only the Secret's readers can aim", func() {
		server, err := servers.StartPostgres(servers.DatabaseOptions{})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(server.Stop)
		database, err := server.NewDatabase()
		Expect(err).NotTo(HaveOccurred())
		Expect(server.SQL(database, "SET ROLE "+server.Username+`; CREATE TABLE orders (id bigint, placed_at timestamptz);
			INSERT INTO orders VALUES (1, '2026-10-16 23:59+02'), (2, '2026-10-17 00:00+02'), (3, '2026-10-17 23:59+02'), (4, '2026-10-18 00:00+02')`,
		)).Error().NotTo(HaveOccurred())
		create(&corev1.Secret{ObjectMeta: named("erp-login"), StringData: map[string]string{"username": server.Username, "password": server.Password}})

		By("refusing the Connection, and a change of it, to an editor who may not read the Secret")
		asEditor, err := client.New(configOf("editor"), client.Options{})
		Expect(err).NotTo(HaveOccurred())
		bind("editor", "ClusterRole", "daybook-editor")
		erp, beRefused := &v1alpha1.Connection{ObjectMeta: named("erp"), Spec: server.Connection(database, "erp-login")},
			MatchError(ContainSubstring("editor may not get secrets/erp-login"))
		Eventually(func() error { return asEditor.Create(ctx, erp) }).Should(beRefused)
		create(&rbacv1.Role{ObjectMeta: named("erp"), Rules: []rbacv1.PolicyRule{
			{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: []string{"erp-login"}},
		}})
		bind("owner", "Role", "erp")
		create(&rbacv1.RoleBinding{
			ObjectMeta: named("owner"), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "daybook-editor"}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "owner"}},
		})
		asOwner, err := client.New(configOf("owner"), client.Options{})
		Expect(err).NotTo(HaveOccurred())
		Eventually(func() error { return asOwner.Create(ctx, erp) }).Should(Succeed())
		Expect(asEditor.Patch(ctx, erp, mergePatch(`{"spec": {"database": {"name": "payroll"}}}`))).To(beRefused)

		By("letting that editor use it as it is")
		orders := datasource("orders", "30 2 * * *")
		orders.Spec.Variables, orders.Spec.Keys, orders.Spec.Files = []string{"day = today-1 .. today"}, []string{"_param_day"}, nil
		orders.Spec.Database = &v1alpha1.DatabaseSource{
			ConnectionRef: v1alpha1.Reference{Name: "erp"}, Query: "SELECT id FROM orders WHERE placed_at >= $day AND placed_at < $day_end",
		}
		Expect(asEditor.Create(ctx, orders)).To(Succeed())
		observed(orders)
		setTime("2026-10-18T02:30:00+02:00", orders)
		run := nextRun(orders)
		pod := newPod(jobOf(run))
		runPod(pod)
		completeJob(jobOf(run))
		recorded(orders, run)
		Expect(read(orders)).To(And(HaveField("Status.Table.Rows", int64(2)), haveTrouble(0)))
		Expect(daysOf(orders)()).To(Equal(map[string]string{"17": "Complete"}))
		Expect(kubectl("get", "datasources,runs,jobs,pods,events", "--namespace="+namespace, "--output=json")).To(
			And(ContainSubstring("erp-login"), Not(ContainSubstring(server.Password))))
	})
})
