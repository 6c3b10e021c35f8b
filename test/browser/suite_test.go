//go:build e2e

package browser_test

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"daybook.dev/daybook/test/browser"
	"daybook.dev/daybook/test/support/process"
	"daybook.dev/daybook/test/support/tools"
)

func TestBrowser(t *testing.T) {
	RegisterFailHandler(Fail)
	log.SetLogger(GinkgoLogr)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "Browser")
}

var (
	bin = filepath.Join(tools.Root(), "bin")
	tab *browser.Chromium
)

var _ = BeforeSuite(func() {
	var err error
	tab, err = browser.Start(GinkgoT().TempDir(), GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(tab.Stop)
})

var _ = BeforeEach(func() {
	tab.Complaints = nil
	Expect(tab.Resize(1280, 900)).To(Succeed())
})

var _ = AfterEach(func() {
	if CurrentSpecReport().Failed() {
		text, _ := tab.Evaluate("document.body.innerText")
		AddReportEntry("the page", text)
	}
	_, _ = tab.Evaluate("sessionStorage.clear()") // The next spec starts with no draft. A page that is refused has no storage.
	Expect(tab.Complaints).To(BeEmpty())
})

func daybook(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(bin, "kubectl-daybook"), args...)
	cmd.SysProcAttr = process.Attributes()
	return cmd
}

// serve starts the page and returns its URL.
func serve(args ...string) (string, *gexec.Session) {
	GinkgoHelper()
	session, err := gexec.Start(daybook(context.Background(), append([]string{"ui"}, args...)...), GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { Eventually(session.Interrupt()).Should(gexec.Exit(0)) })
	Eventually(session).Should(gbytes.Say(`^http://127\.0\.0\.1:\d+/\w{26}/\n`))
	return strings.TrimSpace(string(session.Out.Contents())), session
}

// property waits for a property of the element with an id.
func property(id, name string) AsyncAssertion {
	GinkgoHelper()
	return Eventually(tab.Evaluate).WithArguments(fmt.Sprintf("document.getElementById(%q).%s", id, name))
}

func textOf(id string) AsyncAssertion {
	GinkgoHelper()
	return property(id, "innerText")
}

func focus(id string) {
	GinkgoHelper()
	Eventually(tab.Evaluate).WithArguments(fmt.Sprintf("(document.getElementById(%q).focus(), document.activeElement.id)", id)).Should(Equal(id))
}

func press(id string) {
	GinkgoHelper()
	focus(id)
	Expect(tab.Press("Enter")).To(Succeed())
}

// fill types over what a field holds.
func fill(path, text string) {
	GinkgoHelper()
	focus("field-" + path)
	Expect(tab.Evaluate("document.activeElement.select()")).Error().To(Succeed())
	Expect(tab.Type(text)).To(Succeed())
}

// runOffered runs the command that the open day offers.
func runOffered(ctx context.Context, want string) {
	GinkgoHelper()
	property("day", "querySelector('code').innerText").Should(HavePrefix("kubectl daybook " + want))
	line, err := tab.Evaluate("document.querySelector('#day code').innerText")
	Expect(err).NotTo(HaveOccurred())
	shell := exec.CommandContext(ctx, "sh", "-c", `"$0"`+strings.TrimPrefix(line, "kubectl daybook"), filepath.Join(bin, "kubectl-daybook"))
	output, err := shell.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s\n%s", line, output)
}
