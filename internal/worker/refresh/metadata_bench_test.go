package refresh_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"daybook.dev/daybook/test/support/rig"
)

// BenchmarkMetadata reports the size of a table's metadata/ during a week of refreshes that are five minutes apart.
// Run it with -benchtime 1x.
func BenchmarkMetadata(b *testing.B) {
	const pause, week = 5 * time.Minute, 2016
	for _, shape := range []struct {
		name, spec string
		// keepsFiles says that each refresh's file stays in the inbox.
		keepsFiles bool
	}{
		{"Snapshot", `mode: Snapshot`, false},
		{"Append by id", `{mode: Append, keys: [id]}`, false},
		{"Append by file", `{mode: Append, keys: [_file]}`, true},
	} {
		b.Run(shape.name, func(b *testing.B) {
			r, n, now := rig.DatasourceIn(NewWithT(b), b.TempDir(), shape.spec), 0, time.Now().Add(-week*pause)
			refresh := func() {
				n, now = n+1, now.Add(pause)
				// Half of the ids come again from the refresh before.
				name, content := fmt.Sprintf("%04d.csv", n), rig.SalesHeader
				for i := range 20 {
					content += rig.SalesLine(10*n + i)
				}
				if !shape.keepsFiles {
					r.Holding(nil)
				}
				r.Expect(os.WriteFile(filepath.Join(r.Dir, "inbox", name), []byte(content), 0o644)).To(Succeed())
				r.Age(name, time.Since(now)+time.Minute)
				r.Expect(r.At(now.Format(time.RFC3339)).RefreshAsOf(now).FilesRead).To(BeEquivalentTo(1))
			}
			for _, commits := range []int{250, 500, 1000, week} {
				b.Run(fmt.Sprint("after ", commits), func(b *testing.B) {
					for n < commits-1 {
						refresh()
					}
					for b.Loop() {
						refresh()
					}
					reportMetadata(b, r)
				})
			}
		})
	}
}

func reportMetadata(b *testing.B, r *rig.Datasource) {
	files, err := os.ReadDir(r.OnTableClaim("shop/sales/metadata"))
	r.Expect(err).NotTo(HaveOccurred())
	sizes := map[string]float64{}
	for _, file := range files {
		info, err := file.Info()
		r.Expect(err).NotTo(HaveOccurred())
		kind, size := "versions", float64(info.Size())/(1<<20)
		if name := file.Name(); name[0] != 'v' {
			kind = name[strings.LastIndex(name, "-")+1:]
		}
		sizes["MiB"] += size
		sizes["MiB-"+kind] += size
	}
	for unit, size := range sizes {
		b.ReportMetric(size, unit)
	}
}
