//go:build e2e

package browser_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/test/support/tools"
)

const markup = "<img src=x onerror=document.title=1>.csv"

func onManifests() {
	var page, dir string

	BeforeAll(func(ctx context.Context) {
		dir = GinkgoT().TempDir()
		Expect(os.CopyFS(dir, os.DirFS(filepath.Join(tools.Root(), "examples", "local")))).To(Succeed())
		// The example's days may lie ahead, and a Run cannot.
		for _, name := range []string{"MI/sales_20250303.csv", "RM/sales_20250303.csv", "MI/" + markup} {
			Expect(os.WriteFile(filepath.Join(dir, "inbox", "in", name), []byte("receipt\na\nb\n"), 0o644)).To(Succeed())
		}
		flags := []string{"-f", filepath.Join(dir, "sales.yaml"), "--volume", "inbox=" + dir + "/inbox", "--volume", "daybook-tables=" + dir + "/tables"}
		output, err := daybook(ctx, append([]string{"run", "datasource/sales", "--at", "2025-03-05"}, flags...)...).CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", output)
		page, _ = serve(flags...)
	})

	editSales := func() {
		GinkgoHelper()
		Expect(tab.Visit(page + "#editor?from=default/datasource/sales")).To(Succeed())
		textOf("validity").Should(Equal("valid"))
		property("at", `dispatchEvent((at.value = "2025-03-05T09:00", new Event("input")))`).Should(Equal("true"))
		textOf("notes-spec.files.pattern").Should(Equal("3 values: sales_20250302.csv … sales_20250304.csv"))
	}

	It("changes the preview and the YAML as one types", func() {
		editSales()
		textOf("when").Should(HavePrefix("runs Thu 2025-03-06 02:30 +01:00"))
		fill("spec.files.pattern", "{day:dd.MM}")
		textOf("notes-spec.files.pattern").Should(Equal("3 values: 02.03 … 04.03"))
		Expect(tab.Type(".xlsx")).To(Succeed())
		textOf("notes-spec.files.pattern").Should(Equal("3 values: 02.03.xlsx … 04.03.xlsx"))
		property("yaml", "value").Should(ContainSubstring(`pattern: "{day:dd.MM}.xlsx"`))

		By("putting a placeholder at the cursor")
		property("names-spec.files.pattern", "querySelector('button').click()").Should(Equal("undefined"))
		textOf("notes-spec.files.pattern").Should(Equal("6 values: 02.03.xlsxMI … 04.03.xlsxRM"))

		By("following the YAML, and adding a row")
		property("yaml", `dispatchEvent((yaml.value = yaml.value.replace("dd.MM", "yy"), new Event("input")))`).Should(Equal("true"))
		property("field-spec.files.pattern", "value").Should(Equal("{day:yy}.xlsx{branch}"))
		press("field-spec.where")
		fill("spec.where[0].value", "{yesterday}")
		textOf("notes-spec.where[0].value").Should(Equal("at 2025-03-05 09:00: 2025-03-04"))

		By("keeping a choice that changes the form, and its focus")
		focus("field-spec")
		Expect(tab.Press("ArrowDown")).To(Succeed())
		property("field-spec.api.path", "value").Should(BeEmpty())
		Expect(tab.Evaluate("document.activeElement.value")).To(Equal("api"))
	})

	It("lists what each value takes and which have no file", func() {
		editSales()
		press("check")
		textOf("findings").Should(And(
			ContainSubstring("4 values without a file\nbranch=MI, day=2025-03-02 (in/MI/sales_20250302.csv)"),
			ContainSubstring("branch=RM, day=2025-03-03: in/RM/sales_20250303.csv")))
		Expect(filepath.Glob(dir + "/tables/default/sales/metadata/v*.metadata.json")).To(HaveLen(1))
	})

	It("keeps a file's name as text", func() {
		editSales()
		fill("spec.variables", "branch = MI")
		fill("spec.files.pattern", "<img*")
		textOf("validity").Should(Equal("valid"))
		press("check")
		textOf("findings").Should(ContainSubstring("branch=MI: in/MI/" + markup))
		Expect(tab.Evaluate("[document.querySelectorAll('main img').length, document.title]")).To(Equal("0,Daybook"))
	})

	It("shows the journal's days, opens one by keyboard, and offers a command that puts it right", func(ctx context.Context) {
		for _, branch := range []string{"MI", "RM"} {
			Expect(os.WriteFile(dir+"/inbox/in/"+branch+"/sales_20250302.csv", []byte("receipt\nc\n"), 0o644)).To(Succeed())
		}
		Expect(tab.Visit(page + "#calendar?feed=default/datasource/sales")).To(Succeed())
		textOf("elsewhere").Should(Equal("In trouble in other months\n2025-03-02\n2025-03-04"))
		property("elsewhere", "querySelector('li:last-child a').click()").Should(Equal("undefined"))
		property("day-2025-03-03", "ariaLabel").Should(Equal("2025-03-03: Complete. Read: 4 rows."))
		focus("day-2025-03-09")
		Expect(tab.Press("ArrowUp")).To(Succeed())
		Expect(tab.Press("Enter")).To(Succeed())
		textOf("day").Should(MatchRegexp(`^Sunday 2 March 2025\nMissing\s+It lacks 2 values.\s+branch=MI\nbranch=RM\s+Why: `))
		Expect(tab.Evaluate("document.activeElement.id")).To(Equal("day-2025-03-02"))
		runOffered(ctx, "repair datasource/sales --day 2025-03-02 -f ")
		Expect(tab.Visit(page + "#calendar?feed=default/datasource/sales&month=2025-03")).To(Succeed())
		property("day-2025-03-02", "ariaLabel").Should(Equal("2025-03-02: Complete. Read: 2 rows."))
	})

	DescribeTable("fits a narrow window", func(view, id string) {
		Expect(tab.Resize(360, 700)).To(Succeed())
		Expect(tab.Visit(page + "#" + view)).To(Succeed())
		textOf(id).ShouldNot(BeEmpty())
		Expect(tab.Evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth")).To(Equal("0"))
	}, Entry(nil, "overview", "feed-rows"), Entry(nil, "calendar?day=2025-03-04", "day"), Entry(nil, "editor?from=default/output/daily-sales", "form"))

	It("refuses a browser with no token, and one that another origin sends", func() {
		address, err := url.Parse(page)
		Expect(err).NotTo(HaveOccurred())
		Expect(tab.Visit("http://" + address.Host + "/")).To(Succeed())
		Eventually(tab.Evaluate).WithArguments("document.body.innerText").Should(HavePrefix("the token is missing"))

		other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `<!doctype html><form method="post" action="%sapi/feeds"><button id="send">Send</button></form>`, page)
		}))
		DeferCleanup(other.Close)
		Expect(tab.Visit(other.URL)).To(Succeed())
		press("send")
		Eventually(tab.Evaluate).WithArguments("document.body.innerText").Should(HavePrefix("this page answers no other origin"))
	})
}
