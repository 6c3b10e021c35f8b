package cli_test

import (
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = It("repair sends a late value without asking, and asks before it repeats another", func() {
	GinkgoT().Chdir(GinkgoT().TempDir())
	write("stores.yaml", `apiVersion: daybook.dev/v1alpha1
kind: Connection
metadata: {name: box}
spec: {volume: {claimName: box}}
---
apiVersion: daybook.dev/v1alpha1
kind: Datasource
metadata: {name: stock}
spec:
  schedule: 0 6 * * *
  files: {connectionRef: {name: box}, pattern: "stock_{today}.csv"}
---
apiVersion: daybook.dev/v1alpha1
kind: Output
metadata: {name: stores}
spec:
  from: [{name: stock}]
  afterRefresh: true
  forEach: store
  select: [units]
  file: {connectionRef: {name: box}, name: "{store}_{today}.csv"}
`)
	call := func(line string) outcome { return daybook("", append(strings.Fields(line), "-f", "stores.yaml")...) }
	Expect(os.Mkdir("box", 0o755)).To(Succeed())
	write("box/stock_2026-10-17.csv", "store,units\nMI,1\n")
	call("run --at 2026-10-17T06:00:00Z").succeeds()
	Expect(os.Remove("box/MI_2026-10-17.csv")).To(Succeed())
	write("box/stock_2026-10-17.csv", "store,units\nMI,10\nRM,2\n")
	call("run datasource/stock --at 2026-10-17T06:00:00Z").succeeds()

	Expect(call("repair").succeeds()).To(And(ContainSubstring("will make 1 delivery"), ContainSubstring("lacks store=RM"), ContainSubstring("Still in trouble")))
	Expect(read("box/RM_2026-10-17.csv")).To(Equal("units\n2\n"))
	Expect(call("repair").fails()).To(ContainSubstring("add --yes"))
	Expect("box/MI_2026-10-17.csv").NotTo(BeAnExistingFile())
	Expect(call("repair --yes").succeeds()).To(ContainSubstring("will repeat 1 delivery"))
	Expect(read("box/MI_2026-10-17.csv")).To(Equal("units\n10\n"))
})
