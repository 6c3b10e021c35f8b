//go:build e2e

package browser_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"daybook.dev/daybook/internal/cli"
	"daybook.dev/daybook/test/support/tools"
)

// renew has the page refresh itself now, and waits until it has drawn the answer.
func renew() {
	GinkgoHelper()
	const asked = `performance.getEntriesByType("resource").filter(call => call.name.endsWith("/api/feeds")).length`
	Expect(tab.Evaluate("performance.clearResourceTimings()")).Error().To(Succeed())
	// The page begins a refresh only when the one before has ended, and the first may be an old one.
	Eventually(tab.Evaluate).WithArguments(`(document.dispatchEvent(new Event("visibilitychange")), ` + asked + ` > 2)`).Should(Equal("true"))
}

// rowOf waits for the text of a feed's row in the overview.
func rowOf(id string) AsyncAssertion {
	GinkgoHelper()
	return property("open-"+id, "closest('tr').innerText")
}

// serveAt starts the page in this process, on a clock that the spec moves.
func serveAt(now *atomic.Pointer[time.Time], args ...string) string {
	GinkgoHelper()
	ctx, stop := context.WithCancel(context.Background())
	out, code := gbytes.NewBuffer(), make(chan int, 1)
	env := cli.Env{Out: out, Err: GinkgoWriter, Getenv: os.Getenv, Now: func() time.Time { return *now.Load() }}
	go func() { code <- cli.Main(ctx, append([]string{"ui"}, args...), env) }()
	DeferCleanup(func() { stop(); Eventually(code).Should(Receive(BeZero())) })
	Eventually(out).Should(gbytes.Say("/\n"))
	return strings.TrimSpace(string(out.Contents()))
}

var _ = Describe("The days of manifests", func() {
	const sales, daily = "default/datasource/sales", "default/output/daily-sales"
	var dir string

	upload := func(branch string, day int, content string) {
		GinkgoHelper()
		Expect(os.WriteFile(fmt.Sprintf("%s/inbox/in/%s/sales_202503%02d.csv", dir, branch, day), []byte(content), 0o644)).To(Succeed())
	}
	edit := func(change func(string) string) {
		GinkgoHelper()
		manifests, err := os.ReadFile(dir + "/sales.yaml")
		Expect(err).NotTo(HaveOccurred())
		Expect(os.WriteFile(dir+"/sales.yaml", []byte(change(string(manifests))), 0o644)).To(Succeed())
	}
	run := func(ctx context.Context, at string) error {
		cmd := daybook(ctx, "run", "-f", "sales.yaml", "--at", at)
		cmd.Stdout, cmd.Stderr = GinkgoWriter, GinkgoWriter
		return cmd.Run()
	}
	open := func(page, day string) {
		GinkgoHelper()
		Expect(tab.Visit(fmt.Sprintf("%s#calendar?feed=%s&month=%s&day=%s", page, sales, day[:7], day))).To(Succeed())
	}

	BeforeEach(func(ctx context.Context) {
		dir = GinkgoT().TempDir()
		Expect(os.CopyFS(dir, os.DirFS(filepath.Join(tools.Root(), "examples", "local")))).To(Succeed())
		GinkgoT().Chdir(dir)
		upload("MI", 4, "receipt\n"+strings.Repeat("1\n", 1233))
		upload("RM", 4, "receipt\n2\n")
		Expect(run(ctx, "2025-03-05")).To(Succeed())
	})

	It("show a day's journal, and lead to what it feeds and back", func() {
		page, _ := serve("-f", "sales.yaml")
		open(page, "2025-03-04")
		textOf("journal").Should(Equal("In the journal\nMI/sales_20250304.csv: 1233 rows\nRM/sales_20250304.csv: 1 row"))
		textOf("day").Should(MatchRegexp(`What it feeds\s+output/daily-sales\s+Complete\s+Delivered: 1234 rows.`))
		press("neighbour-" + daily)
		textOf("journal").Should(Equal("In the journal\n2025/03/daily-sales_20250304.csv: 1234 rows"))
		textOf("day").Should(MatchRegexp(`What it is made from\s+datasource/sales\s+Complete\s+Read: 1234 rows.`))
	})

	It("offer commands that work from another folder, and keep to the day", func(ctx context.Context) {
		page, _ := serve("-f", "sales.yaml")
		GinkgoT().Chdir(GinkgoT().TempDir())
		for day := 2; day <= 3; day++ {
			upload("MI", day, "receipt\n3\n")
			upload("RM", day, "receipt\n4\n")
		}
		open(page, "2025-03-02")
		runOffered(ctx, "repair datasource/sales --day 2025-03-02 ")
		renew()
		property("day-2025-03-02", "ariaLabel").Should(Equal("2025-03-02: Complete. Read: 2 rows."))
		property("day-2025-03-03", "ariaLabel").Should(HavePrefix("2025-03-03: Missing."))
		textOf("journal").Should(ContainSubstring("sales_20250302.csv: 1 row"))
		Expect(printedBy(ctx, "history")).To(And(ContainSubstring("sales_20250302.csv"), Not(ContainSubstring("sales_20250304.csv"))))
		Expect(os.ReadDir(".")).To(BeEmpty())
	})

	It("give exact counts on hover and on focus", func() {
		page, _ := serve("-f", "sales.yaml")
		open(page, "2025-03-02")
		textOf("day-2025-03-04").Should(HaveSuffix("1.2K"))
		Expect(tab.PointAt("#day-2025-03-04")).To(Succeed())
		tip().Should(Equal("2025-03-04: Complete. Read: 1234 rows."))
		Expect(tab.PointAt("#source")).To(Succeed())
		tip().Should(BeEmpty())
		focus("day-2025-03-11")
		Expect(tab.Press("ArrowUp")).To(Succeed())
		tip().Should(Equal("2025-03-04: Complete. Read: 1234 rows."))

		press("to-overview")
		focus("days-" + sales)
		tip().Should(Equal("2025-03-02: Missing\n2025-03-03: Missing\n2025-03-04: Complete, 1,234 rows"))
		Expect(tab.PointAt(".recent a.Complete")).To(Succeed())
		tip().Should(Equal("2025-03-04: Complete, 1,234 rows"))
		Expect(tab.PointAt("#source")).To(Succeed())
	})

	It("show the whole of a failure that the book has shortened", func(ctx context.Context) {
		message := strings.Repeat("the till was not closed, ", 12) + "so call the branch"
		edit(func(manifests string) string {
			return strings.Replace(manifests, "  redeliver:", fmt.Sprintf("  query: SELECT *, error('%s') AS fault FROM sales\n  redeliver:", message), 1)
		})
		upload("MI", 5, "receipt\n5\n")
		Expect(run(ctx, "2025-03-06")).NotTo(Succeed())
		page, _ := serve("-f", "sales.yaml")
		Expect(tab.Visit(page)).To(Succeed())
		rowOf(daily).Should(ContainSubstring(message))
		property("feed-rows", "querySelectorAll('p').values().some(p => p.scrollHeight > p.clientHeight)").Should(Equal("false"))
		press("trouble-" + daily)
		textOf("reason").Should(ContainSubstring(message))
		textOf("journal").Should(And(ContainSubstring("Failed: "), ContainSubstring(message)))
	})

	It("put first a feed that could not start, though its journal has no failure", func() {
		page, _ := serve("-f", "sales.yaml")
		Expect(os.Rename("inbox", "moved")).To(Succeed())
		Expect(os.RemoveAll("outbox")).To(Succeed())
		Expect(tab.Visit(page)).To(Succeed())
		rowOf(sales).Should(And(ContainSubstring("problem: there is no folder ./inbox for the claim inbox"), ContainSubstring("2 days in trouble")))
		rowOf(daily).ShouldNot(ContainSubstring("problem"))
		Expect("outbox").NotTo(BeAnExistingFile())

		Expect(os.Rename("moved", "inbox")).To(Succeed())
		edit(func(manifests string) string { return strings.Replace(manifests, "{flow}", "{folw}", 1) })
		renew()
		textOf("feed-rows").Should(MatchRegexp(`(?s)^output/daily-sales.*problem: sales.yaml:\d+: spec.file.name: .*did you mean`))
		rowOf(sales).ShouldNot(ContainSubstring("problem"))
	})

	It("keep a selected message while the times beside it change", func() {
		var now atomic.Pointer[time.Time]
		now.Store(new(time.Date(2025, time.March, 5, 12, 0, 0, 0, time.UTC)))
		Expect(tab.Visit(serveAt(&now, "-f", "sales.yaml"))).To(Succeed())
		rowOf(sales).Should(ContainSubstring("in 13h"))
		focus("days-" + sales)
		Expect(tab.Evaluate(`getSelection().selectAllChildren(document.querySelector(".reasons p"))`)).Error().To(Succeed())
		now.Store(new(now.Load().Add(time.Hour)))
		renew()
		rowOf(sales).Should(ContainSubstring("in 12h"))
		Expect(tab.Evaluate("getSelection()")).To(Equal("2025-03-03: no file matches in/MI/sales_20250303.csv"))

		By("keeping the focus on a row that moves")
		focus("days-" + sales)
		edit(func(manifests string) string { return strings.Replace(manifests, "{flow}", "{folw}", 1) })
		renew()
		textOf("feed-rows").Should(HavePrefix("output/daily-sales"))
		Expect(tab.Evaluate("document.activeElement.id")).To(Equal("days-" + sales))
	})

	It("say how many feeds need attention, and draw no columns for Runs", func(ctx context.Context) {
		page, _ := serve("-f", "sales.yaml")
		Expect(tab.Visit(page)).To(Succeed())
		textOf("tally").Should(Equal("1 of 2 needs attention."))
		textOf("feeds").ShouldNot(Or(ContainSubstring("Rows written"), ContainSubstring("no Runs")))
		Expect(daybook(ctx, strings.Fields("repair -f sales.yaml sales --dismiss --day 2025-03-02 --day 2025-03-03")...).Run()).To(Succeed())
		renew()
		textOf("tally").Should(Equal("0 of 2 need attention."))
	})

	It("leave no grid, command or row on the screen after an error", func() {
		page, _ := serve("-f", "sales.yaml")
		shown := func() AsyncAssertion {
			return Eventually(tab.Evaluate).WithArguments("document.querySelector('main').innerText")
		}
		isBare := Not(Or(ContainSubstring("March 2025"), ContainSubstring("kubectl daybook repair")))
		open(page, "2025-03-02")
		shown().Should(ContainSubstring("kubectl daybook repair"))
		Expect(tab.Evaluate(`location.hash = location.hash.replace("sales", "gone")`)).Error().To(Succeed())
		shown().Should(And(ContainSubstring("there is no default/datasource/gone"), isBare))
		Expect(tab.Evaluate("history.back()")).Error().To(Succeed())
		shown().Should(And(ContainSubstring("kubectl daybook repair"), Not(ContainSubstring("there is no"))))

		By("losing the manifests")
		Expect(os.Rename("sales.yaml", "moved")).To(Succeed())
		renew()
		shown().Should(And(ContainSubstring("sales.yaml"), isBare))
		Expect(os.Rename("moved", "sales.yaml")).To(Succeed())
		press("to-overview")
		shown().Should(ContainSubstring("days in trouble"))
		Expect(os.Remove("sales.yaml")).To(Succeed())
		renew()
		shown().Should(And(ContainSubstring("sales.yaml"), Not(ContainSubstring("days in trouble"))))
	})

	It("follow the feed's midnight while the page is open", func() {
		var now atomic.Pointer[time.Time]
		setClock := func(month time.Month, day, hour, minute int) {
			now.Store(new(time.Date(2025, month, day, hour, minute, 0, 0, time.UTC)))
		}
		today := func() AsyncAssertion { return property("months", "querySelector('[aria-current]').id") }
		setClock(time.March, 5, 22, 59) // In Rome it is an hour later.
		Expect(tab.Visit(serveAt(&now, "-f", "sales.yaml") + "#calendar?feed=" + sales)).To(Succeed())
		press("day-2025-03-04")
		textOf("journal").Should(ContainSubstring("1233 rows"))
		today().Should(Equal("day-2025-03-05"))
		property("day-2025-03-06", "ariaLabel").Should(HavePrefix("2025-03-06: To come."))

		setClock(time.March, 5, 23, 0)
		today().Should(Equal("day-2025-03-06")) // By the page's own timer.
		property("day-2025-03-06", "ariaLabel").Should(HavePrefix("2025-03-06: Unknown."))

		By("passing into a new month, in summer time")
		setClock(time.March, 31, 22, 0)
		renew()
		today().Should(Equal("day-2025-04-01"))
		textOf("months").Should(And(ContainSubstring("April 2025"), Not(ContainSubstring("February"))))
		textOf("day").Should(HavePrefix("Tuesday 4 March 2025"))
		Expect(tab.Evaluate("document.activeElement.id")).To(Equal("day-2025-03-04"))
		press("to-overview")
		rowOf(sales).Should(ContainSubstring("Tue 2025-04-01 02:30"))
	})
})

func tip() AsyncAssertion {
	GinkgoHelper()
	return property("tip", "checkVisibility() ? tip.innerText : ''")
}

// printedBy runs the open day's command with a verb, as it is shown.
func printedBy(ctx context.Context, verb string) (string, error) {
	line, err := tab.Evaluate(fmt.Sprintf("[...document.querySelectorAll('#day code')].find(code => code.innerText.startsWith('kubectl daybook %s ')).innerText", verb))
	if err != nil {
		return "", err
	}
	output, err := exec.CommandContext(ctx, "sh", "-c", `"$0"`+strings.TrimPrefix(line, "kubectl daybook"), filepath.Join(bin, "kubectl-daybook")).Output()
	return string(output), err
}
