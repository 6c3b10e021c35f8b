package worker_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/protocol/seal"
	"daybook.dev/daybook/internal/worker"
	"daybook.dev/daybook/test/support/rig"
	"daybook.dev/daybook/test/support/specs"
)

var _ = Describe("A query in a pod", func() {
	const private = "Lovelace"
	var s *rig.Shop
	var digests []string
	BeforeEach(func() {
		s, digests = rig.NewShop(), nil
		DeferCleanup(slog.SetDefault, slog.New(slog.NewTextHandler(GinkgoWriter, nil)))
	})
	load := func(datasource, file, content string) {
		s.Table = plan.Table{Datasource: datasource, Path: "shop/" + datasource}
		s.Load(file, content)
	}
	// page returns the first value of each row that one pod shows, and sees to it that only the key opens the private one.
	page := func(what v1alpha1.ShowSpec) (cells []string, rest *v1alpha1.ShowSpec, err error) {
		GinkgoHelper()
		world := check.World{Datasources: map[string]*v1alpha1.Datasource{}}
		for _, name := range []string{"sales", "people"} {
			world.Datasources[name] = &v1alpha1.Datasource{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}}
		}
		key := specs.Must(seal.NewKey())
		run := &v1alpha1.Run{Spec: v1alpha1.RunSpec{DatasourceRef: &v1alpha1.Reference{Name: "sales"}, DryRun: true, Show: &what, PublicKey: key.Public()}}
		var logs bytes.Buffer
		_, ended := runInPod(context.Background(), s, specs.Must(plan.Freeze(run, 0, world)), GinkgoT().TempDir(), &logs)
		Expect(json.Marshal(ended)).NotTo(ContainSubstring(private))
		Expect(bytes.Contains(logs.Bytes(), []byte(private))).To(BeFalse(), "%.2000s", &logs)
		Expect(logs.Len()).To(BeNumerically("<", 9<<20))
		if ended.Error != "" {
			return nil, nil, fmt.Errorf("the pod failed: %s", ended.Error)
		}
		err = report.EachShown(&logs, key, func(part *report.Shown) error {
			for _, row := range part.Rows {
				cells = append(cells, *row[0])
			}
			if rest = part.Rest; part.Digest != "" {
				digests = append(digests, part.Digest)
			}
			return nil
		})
		return cells, rest, err
	}

	It("gives each row once and in order through several logs, though its tables change meanwhile", func() {
		var csv strings.Builder
		var want, got []string
		for n := range 6000 {
			want = append(want, fmt.Sprint(5999-n))
			fmt.Fprintf(&csv, "%d,", n)
			for range 80 {
				csv.WriteString(rand.Text())
			}
			csv.WriteString("\n")
		}
		load("sales", "a.csv", "n,noise\n"+csv.String())
		load("people", "p.csv", "name\n"+private+"\n")
		pages := 0
		wanted := &v1alpha1.ShowSpec{Query: "SELECT n, name, noise FROM sales, people ORDER BY n DESC", With: []v1alpha1.ShownTable{{Name: "people"}}, Limit: 5999}
		var second v1alpha1.ShowSpec
		for ; wanted != nil; pages++ {
			second = *wanted
			cells, rest, err := page(*wanted)
			Expect(err).NotTo(HaveOccurred())
			got, wanted = append(got, cells...), rest
			load("sales", "b.csv", "n,noise\n9000,later\n")
			load("people", "q.csv", "name\nByron\n")
		}
		Expect(pages).To(Equal(2))
		Expect(got).To(Equal(want[:5999]))
		Expect(digests).To(HaveExactElements(digests[0], digests[0]))

		By("telling the same rows in another order apart")
		second.Query += ", name" // This changes nothing.
		Expect(page(second)).Error().To(Succeed())
		second.Query = strings.Replace(second.Query, "n DESC", "n = 7, n DESC", 1)
		Expect(page(second)).Error().To(Succeed())
		Expect(digests[2:]).To(HaveExactElements(digests[0], Not(Equal(digests[0]))))
	})

	It("seals a complaint, which may quote a row", func() {
		load("sales", "a.csv", "name\n"+private+"\n")
		Expect(page(v1alpha1.ShowSpec{Query: "SELECT name::INTEGER FROM sales"})).Error().To(MatchError(ContainSubstring("Could not convert string '" + private)))
	})

	It("reads no table that its Run does not name", func() {
		load("sales", "a.csv", "n\n1\n")
		load("people", "p.csv", "name\n"+private+"\n")
		Expect(page(v1alpha1.ShowSpec{Query: "FROM people"})).Error().To(MatchError(ContainSubstring("there is no table people")))
	})

	It("does not take a backfill's snapshot for that of a time which has expired", func(ctx context.Context) {
		// A snapshot stays until its Run's deadline, which is by the real clock.
		today := time.Now().Truncate(time.Second).UTC()
		day := func(n int) time.Time { return today.AddDate(0, 0, n) }
		refresh := func(at, now int) {
			GinkgoHelper()
			name := fmt.Sprint(at, ".csv")
			Expect(os.WriteFile(filepath.Join(s.Claims, "inbox", name), fmt.Appendf(nil, "n\n%d\n", at), 0o600)).To(Succeed())
			p := s.SourcePlan(name)
			p.Run.At, p.Datasource.Table.Retention, s.Env.Now = day(at), "48h", func() time.Time { return day(now) }
			Expect(worker.Run(ctx, p, s.Env)).Error().To(Succeed())
		}
		refresh(10, 10)
		refresh(2, 11)
		// The store's clock must agree that a snapshot is old.
		for _, file := range specs.Must(filepath.Glob(filepath.Join(s.Claims, v1alpha1.DefaultTableClaim, s.Table.Path, "metadata", "*"))) {
			Expect(os.Chtimes(file, day(-9), day(-9))).To(Succeed())
		}
		refresh(20, 20)
		at := func(n int) v1alpha1.ShowSpec {
			return v1alpha1.ShowSpec{Query: "SELECT n FROM sales", AsOf: new(metav1.NewTime(day(n)))}
		}
		Expect(page(at(12))).To(HaveExactElements("2", "10"))
		Expect(page(at(5))).Error().To(MatchError(ContainSubstring("no longer has the snapshot")))
	})
})
