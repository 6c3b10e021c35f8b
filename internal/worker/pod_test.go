package worker_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/protocol/handover"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker"
	"daybook.dev/daybook/test/support/rig"
)

// runInPod returns the exit code and the termination message. mounts holds the Secrets, and gets the Plan and that message.
func runInPod(ctx context.Context, s *rig.Shop, p *plan.Plan, mounts string, logs io.Writer, more ...string) (int, report.Report) {
	GinkgoHelper()
	frozen, err := p.Marshal()
	Expect(err).NotTo(HaveOccurred())
	planFile, reportFile := filepath.Join(mounts, handover.PlanFile), filepath.Join(mounts, "termination-log")
	Expect(os.WriteFile(planFile, frozen, 0o644)).To(Succeed())
	var args []string
	for name, value := range map[string]string{
		handover.FlagPlan: planFile, handover.FlagPlanHash: handover.Hash(frozen), handover.FlagReport: reportFile,
		handover.FlagSecrets: mounts, handover.FlagClaims: s.Claims, handover.FlagScratch: s.Env.Scratch, handover.FlagMemoryLimit: "1073741824",
	} {
		args = append(args, "--"+name+"="+value)
	}
	code := worker.RunInPod(ctx, append(args, more...), logs, time.Now)
	message, err := os.ReadFile(reportFile)
	Expect(err).NotTo(HaveOccurred())
	Expect(len(message)).To(BeNumerically("<=", report.MaxBytes))
	ended, err := report.Decode(string(message))
	Expect(err).NotTo(HaveOccurred())
	return code, ended
}

// limitSpy is a log that keeps Go's memory limit, as it was at the last line.
type limitSpy int64

func (l *limitSpy) Write(line []byte) (int, error) {
	*l = limitSpy(debug.SetMemoryLimit(-1))
	return len(line), nil
}

var _ = Describe("A worker in a pod", func() {
	var s *rig.Shop
	var mounts string
	var logs bytes.Buffer
	BeforeEach(func() {
		s, mounts = rig.NewShop(), GinkgoT().TempDir()
		logs.Reset()
		DeferCleanup(slog.SetDefault, slog.New(slog.NewTextHandler(GinkgoWriter, nil)))
	})

	start := func(ctx context.Context, p *plan.Plan, more ...string) (int, report.Report) {
		GinkgoHelper()
		return runInPod(ctx, s, p, mounts, &logs, more...)
	}

	It("has Go collect its garbage before the container's limit, unless GOMEMLIMIT is set", func(ctx context.Context) {
		limitOfRun := func() int64 {
			var seen limitSpy
			Expect(worker.RunInPod(ctx, []string{"--" + handover.FlagMemoryLimit + "=1073741824"}, &seen, time.Now)).NotTo(BeZero())
			return int64(seen)
		}
		usual := debug.SetMemoryLimit(-1)
		GinkgoT().Setenv("GOMEMLIMIT", "")
		Expect(limitOfRun()).To(BeEquivalentTo(768 << 20))
		GinkgoT().Setenv("GOMEMLIMIT", "2GiB")
		Expect(limitOfRun()).To(Equal(usual))
	})

	It("leaves most of a delivery's memory to DuckDB", func(ctx context.Context) {
		GinkgoT().Setenv("GOMEMLIMIT", "")
		s.Load("17.csv", rig.ShopHeader+rig.ShopSaturday)
		var seen limitSpy
		code, _ := runInPod(ctx, s, s.OutputPlan(), mounts, &seen)
		Expect(code).To(BeZero())
		Expect(seen).To(BeEquivalentTo(256 << 20))
	})

	// logged returns the report on the last line, having seen that each line is JSON and names the Run.
	logged := func(run string) report.Report {
		GinkgoHelper()
		var line struct {
			Msg, Run string
			Report   report.Report
		}
		for text := range strings.Lines(logs.String()) {
			line.Run = ""
			Expect(json.Unmarshal([]byte(text), &line)).To(Succeed())
			Expect(line.Run).To(Equal(run))
		}
		Expect(line.Msg).To(Equal(report.LogMessage))
		return line.Report
	}

	// tableBehind puts the table in a bucket that handler serves, with its Secret laid out as the kubelet does it.
	tableBehind := func(handler http.HandlerFunc) {
		server := httptest.NewServer(handler)
		DeferCleanup(server.Close)
		s.Table.Connection = "lake"
		s.Connections["lake"] = v1alpha1.ConnectionSpec{
			S3: &v1alpha1.S3Connection{Bucket: "lake", Endpoint: server.URL, Region: "us-east-1"}, SecretRef: &v1alpha1.Reference{Name: "keys"},
		}
		const stamped = "..2026_10_17_22_30_00.1"
		secret := filepath.Join(mounts, "keys")
		Expect(os.MkdirAll(filepath.Join(secret, stamped), 0o755)).To(Succeed())
		Expect(os.Symlink(stamped, filepath.Join(secret, "..data"))).To(Succeed())
		for key, value := range map[string]string{"accessKeyID": "planted-id", "secretAccessKey": "planted-key"} {
			Expect(os.WriteFile(filepath.Join(secret, stamped, key), []byte(value), 0o644)).To(Succeed())
			Expect(os.Symlink(filepath.Join("..data", key), filepath.Join(secret, key))).To(Succeed())
		}
	}

	It("reports a success in its termination message and its log", func(ctx context.Context) {
		s.Load("17.csv", rig.ShopHeader+rig.ShopSaturday)
		code, ended := start(ctx, s.OutputPlan())
		Expect(code).To(BeZero())
		Expect(ended).To(And(HaveField("Error", ""), HaveField("Result.Written", ConsistOf(rig.DeliveredAs))))
		Expect(logged("daily-1")).To(Equal(ended))
		Expect(os.ReadFile(s.Outbox(rig.DeliveredAs))).To(BeEquivalentTo(rig.SaturdayOut))
	})

	It("lets the claim's group write to what it makes, whatever umask the runtime gives it", func(ctx context.Context) {
		DeferCleanup(func(before int) { syscall.Umask(before) }, syscall.Umask(0o022))
		Expect(os.WriteFile(filepath.Join(s.Claims, "inbox", "17.csv"), []byte(rig.ShopHeader+rig.ShopSaturday), 0o644)).To(Succeed())
		code, _ := start(ctx, s.SourcePlan("17.csv"))
		Expect(code).To(BeZero())
		for _, folder := range []string{"shop", "shop/sales", "shop/sales/metadata"} {
			Expect(os.Stat(filepath.Join(s.Claims, v1alpha1.DefaultTableClaim, folder))).To(HaveField("Mode()", os.ModeDir|0o775), folder)
		}
	})

	It("names the Run in what a library logs", func(ctx context.Context) {
		s.Load("17.csv", rig.ShopHeader+rig.ShopSaturday)
		start(ctx, s.OutputPlan())
		logs.Reset()
		log.Print("a stray line")
		Expect(logs.String()).To(ContainSubstring(`"msg":"a stray line","run":"daily-1"`))
	})

	It("cuts a long report in the termination message, and not in the log", func(ctx context.Context) {
		s.Load("17.csv", rig.ShopHeader+rig.ShopSaturday)
		long := strings.Repeat("x", 4000)
		s.Where("amount", v1alpha1.Equals, long)
		code, ended := start(ctx, s.OutputPlan())
		Expect(code).To(Equal(handover.ExitPermanent))
		Expect(ended.Abridged).To(BeTrue())
		Expect(logged("daily-1").Error).To(ContainSubstring(long))
	})

	It("logs in with a mounted Secret, which it never shows", func(ctx context.Context) {
		logins := make(chan string, 100)
		tableBehind(func(w http.ResponseWriter, r *http.Request) {
			logins <- r.Header.Get("Authorization")
			w.WriteHeader(http.StatusForbidden)
		})
		code, ended := start(ctx, s.OutputPlan())
		Expect(logins).To(Receive(ContainSubstring("Credential=planted-id/")))
		Expect(code).To(Equal(handover.ExitPermanent))
		Expect(ended.Error).To(ContainSubstring("Connection lake"))
		Expect(logs.String()).NotTo(ContainSubstring("planted"))
	})

	It("names a Secret that is not mounted", func(ctx context.Context) {
		tableBehind(http.NotFound)
		Expect(os.RemoveAll(filepath.Join(mounts, "keys"))).To(Succeed())
		code, ended := start(ctx, s.OutputPlan())
		Expect(code).To(Equal(handover.ExitPermanent))
		Expect(ended.Error).To(ContainSubstring("Secret keys"))
	})

	It("stops when told to, as a transient error", func(ctx context.Context) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		tableBehind(func(_ http.ResponseWriter, r *http.Request) {
			stop()
			<-r.Context().Done()
		})
		code, ended := start(ctx, s.OutputPlan())
		Expect(code).To(Equal(handover.ExitTransient))
		Expect(ended.Error).To(ContainSubstring("told to stop"))
		Expect(os.ReadDir(s.Env.Scratch)).To(BeEmpty())
	})

	DescribeTable("does nothing, and asks for no retry, with", func(ctx context.Context, version int, flag, message string) {
		s.Load("17.csv", rig.ShopHeader+rig.ShopSaturday)
		p := s.OutputPlan()
		p.Version = version
		code, ended := start(ctx, p, strings.Fields(flag)...)
		Expect(code).To(Equal(handover.ExitPermanent))
		Expect(ended.Error).To(ContainSubstring(message))
		Expect(os.ReadDir(s.Outbox(""))).To(BeEmpty())
	},
		Entry("another Plan's hash", 1, "--plan-sha256="+handover.Hash(nil), "the Plan was changed"),
		Entry("no hash", 1, "--plan-sha256=", "--plan-sha256"),
		Entry("an unknown flag", 1, "--fast", "-fast"),
		Entry("a newer Plan", plan.FormatVersion+1, "", "newer format"),
	)
})
