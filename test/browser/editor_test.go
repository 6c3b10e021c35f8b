//go:build e2e

package browser_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
)

const (
	inbox = `apiVersion: daybook.dev/v1alpha1
kind: Connection
metadata: {name: inbox}
spec:
  volume: {claimName: inbox}
`
	commented = `# Sales, by branch.
apiVersion: daybook.dev/v1alpha1
kind: Datasource
metadata: {name: sales}
spec:
  variables:
    - branch = MI, RM          # Two for now.
    - day = today-3 .. today   # Late files.
  files:
    connectionRef: {name: inbox}
    folder: 'in/{branch}'      # Theirs.
    pattern: sales_{day}.csv
  mode: Append
  keys: [_file]
  worker: {resources: {limits: {memory: 2048Mi}}}
`
)

var _ = Describe("The editor, on a manifest with comments", func() {
	var page, file string
	var program *gexec.Session

	open := func(from string) {
		GinkgoHelper()
		Expect(tab.Visit(page + "#editor?from=" + from)).To(Succeed())
		textOf("validity").ShouldNot(BeEmpty())
		// Headless Chromium has no clipboard to read, so this keeps what the page writes to it.
		Expect(tab.Evaluate("navigator.clipboard.writeText = async (text) => { window.copied = text }")).Error().To(Succeed())
	}
	BeforeEach(func() {
		file = filepath.Join(GinkgoT().TempDir(), "sales.yaml")
		Expect(os.WriteFile(file, []byte(inbox+"---\n"+commented), 0o644)).To(Succeed())
		page, program = serve("-f", file)
		open("default/datasource/sales")
		draftText().Should(Equal(commented))
	})
	withPattern := func(pattern string) OmegaMatcher {
		return Equal(strings.Replace(commented, "sales_{day}.csv", pattern, 1))
	}
	pressCopy := func() { property("copy-yaml", "firstChild.click()").Should(Equal("undefined")) }

	It("gives a field that is cleared and typed again its place and its comment", func() {
		fill("spec.files.folder", "")
		Expect(tab.Press("Backspace")).To(Succeed())
		draftText().ShouldNot(ContainSubstring("folder"))
		fill("spec.variables", "branch = MI\nday = today-3 .. today")
		fill("spec.files.folder", "{branch}")
		draftText().Should(Equal(strings.NewReplacer("MI, RM", "MI", "in/{", "{").Replace(commented)))
	})

	It("brings a block back, and undoes and redoes each step", func() {
		choose("field-spec", "api")
		draftText().Should(And(ContainSubstring("api:"), Not(ContainSubstring("files:"))))
		choose("field-spec", "files")
		draftText().Should(Equal(commented))
		focus("yaml")
		Expect(tab.PressWithControl("z")).To(Succeed())
		draftText().Should(And(ContainSubstring("api:"), Not(ContainSubstring("files:"))))
		Expect(tab.PressWithControl("z")).To(Succeed())
		draftText().Should(Equal(commented))
		Expect(tab.PressWithControl("y")).To(Succeed())
		property("field-spec", "value").Should(Equal("api"))
	})

	It("keeps a draft through another start and a reload, until it is discarded", func() {
		fill("spec.files.pattern", "{day}.xlsx")
		edited := withPattern(`"{day}.xlsx"`)
		draftText().Should(edited)
		choose("start", "default/connection/inbox")
		draftText().Should(Equal(inbox))
		property("field-spec.volume.claimName", "value").Should(Equal("inbox"))
		Expect(tab.Evaluate("history.back()")).Error().To(Succeed())
		draftText().Should(edited)

		Expect(os.WriteFile(file, []byte(inbox+"---\n"+commented+"  retries: 1\n"), 0o644)).To(Succeed())
		open("default/datasource/sales")
		draftText().Should(edited)
		property("stale", "hidden").Should(Equal("false"))
		press("discard")
		draftText().Should(Equal(commented + "  retries: 1\n"))
	})

	It("comes back to a draft that the address did not name", func() {
		fill("spec.files.pattern", "s{day}")
		edited := withPattern(`"s{day}"`)
		draftText().Should(edited)
		press("to-editor")
		Eventually(tab.Evaluate).WithArguments("location.hash").Should(HaveSuffix("sales"))
		choose("start", "default/connection/inbox")
		draftText().Should(Equal(inbox))
		Expect(tab.Evaluate("history.back()")).Error().To(Succeed())
		draftText().Should(edited)
	})

	It("keeps a draft whose original is gone", func() {
		fill("spec.files.pattern", "s{day}")
		Expect(os.WriteFile(file, []byte(inbox), 0o644)).To(Succeed())
		open("default/datasource/sales")
		draftText().Should(withPattern(`"s{day}"`))
		property("start", "selectedOptions[0].text").Should(Equal("the draft of default/datasource/sales"))
	})

	It("takes no typing in rows while one is being removed", func() {
		rows := "  where:\n    - {column: a, operator: IsNull}\n    - {column: b, operator: IsNull}\n    - {column: c, operator: IsNull}\n"
		property("yaml", fmt.Sprintf(`dispatchEvent((yaml.value += %q, new Event("input")))`, rows)).Should(Equal("true"))
		focus("field-spec.where[0]")
		Expect(tab.Evaluate("(window.fetch = ((quick, gate) => (...call) => gate.then(() => quick(...call)))(fetch.bind(window), new Promise((go) => (window.answer = go))), 0)")).To(Equal("0"))
		press("field-spec.where[0]")
		Expect(tab.Evaluate(`(document.getElementById("field-spec.where[1].column").focus(), document.activeElement.id)`)).To(Equal("field-spec.where"))
		Expect(tab.Evaluate("answer()")).Error().To(Succeed())
		fill("spec.where[0].column", "x")
		draftText().Should(Equal(commented + "  where:\n    - {column: x, operator: IsNull}\n    - {column: c, operator: IsNull}\n"))
	})

	It("keeps a body with a typo, and copies nothing that lacks it", func() {
		choose("field-spec", "api")
		fill("spec.api.body", `{"a": 1,}`)
		fill("spec.api.path", "sales")
		draftText().Should(ContainSubstring("path: sales"))
		property("yaml", `dispatchEvent((yaml.value += "  retries: 1\n", new Event("input")))`).Should(Equal("true"))
		pressCopy()
		textOf("trouble").Should(HavePrefix("Not copied, since the YAML lacks what is in spec.api.body"))
		property("field-spec.api.body", "value").Should(Equal(`{"a": 1,}`))
		textOf("notes-spec.api.body").Should(HavePrefix("this is not JSON"))
		Expect(tab.Evaluate("window.copied")).To(Equal("undefined"))
	})

	It("copies the last letter too, and says so when it cannot", func() {
		Expect(tab.Evaluate("(window.fetch = ((quick) => (...call) => new Promise((go) => setTimeout(go, 300)).then(() => quick(...call)))(fetch.bind(window)), 0)")).To(Equal("0"))
		fill("spec.files.pattern", "s{day}")
		pressCopy()
		Eventually(tab.Evaluate).WithArguments("window.copied").Should(withPattern(`"s{day}"`))

		Eventually(program.Interrupt()).Should(gexec.Exit(0))
		Expect(tab.Type("x")).To(Succeed())
		textOf("trouble").Should(ContainSubstring("does not answer"))
		pressCopy()
		textOf("trouble").Should(HavePrefix("Not copied, since the YAML lacks the last edits"))
		Expect(tab.Evaluate("window.copied")).To(withPattern(`"s{day}"`))
		textOf("copy-yaml").Should(Equal("Copy"))
	})

	It("refuses a date without its time", func() {
		focus("at")
		Expect(tab.Press("ArrowUp")).To(Succeed())
		textOf("other-notes").Should(ContainSubstring("needs a whole date and a time"))
		press("now")
		textOf("validity").Should(Equal("valid"))
	})
})

func draftText() AsyncAssertion {
	GinkgoHelper()
	return property("yaml", "value")
}

func choose(id, value string) {
	GinkgoHelper()
	focus(id)
	Expect(tab.Evaluate(fmt.Sprintf(`(document.activeElement.value = %q, ["input", "change"].map((name) => document.activeElement.dispatchEvent(new Event(name))))`, value))).
		To(Equal("true,true"))
}
