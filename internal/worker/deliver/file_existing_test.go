package deliver

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/resolve"
)

// misstating is a store that holds only a.csv, and gives it a size of its own. With no content it forbids reading.
type misstating struct {
	connector.Store
	content string
	size    int64
}

func (m misstating) Stat(_ context.Context, path string) (connector.Entry, error) {
	if path != "a.csv" {
		return connector.Entry{}, fs.ErrNotExist
	}
	return connector.Entry{Path: path, Size: m.size}, nil
}

func (m misstating) Download(_ context.Context, _ connector.Entry, w io.Writer) error {
	if m.content == "" {
		return fault.Permanentf("%w", fs.ErrPermission)
	}
	_, err := io.WriteString(w, m.content)
	return err
}

var _ = ginkgo.Describe("A file on an SFTP server that misstates its size", func() {
	const ours = "n\n1\n2\n"
	type server = v1alpha1.SFTPConnection
	var local string
	to := func(settings server) fileDestination {
		d := fileDestination{file: &resolve.File{}, spec: &v1alpha1.FileDestination{IfExists: v1alpha1.IfExistsFail}}
		d.file.Name, d.file.Format, d.env.Scratch = "a.csv", v1alpha1.OutputCSV, ginkgo.GinkgoT().TempDir()
		d.plan = &plan.Plan{Output: &v1alpha1.OutputSpec{File: d.spec}, Connections: map[string]v1alpha1.ConnectionSpec{"": {SFTP: &settings}}}
		local = filepath.Join(d.env.Scratch, "ours")
		gomega.Expect(os.WriteFile(local, []byte(ours), 0o600)).To(gomega.Succeed())
		return d
	}

	ginkgo.DescribeTable("is known by its bytes", func(ctx context.Context, settings server, store misstating, there existing, found finding) {
		d, intent := to(settings), book.Entry{}
		gomega.Expect(describeFile(&intent, "a.csv", local)).To(gomega.Succeed())
		gomega.Expect(d.findIn(ctx, store, intent)).To(gomega.Equal(found))
		gomega.Expect(d.inspect(ctx, store, local)).To(gomega.Equal(there))
	},
		ginkgo.Entry("with no size", server{}, misstating{content: ours}, identical, arrived),
		ginkgo.Entry("with no size, under directWrite", server{DirectWrite: true}, misstating{content: ours}, identical, arrived),
		ginkgo.Entry("with too large a size", server{EstimatedSizes: true}, misstating{content: ours, size: 80}, identical, arrived),
		ginkgo.Entry("with other bytes", server{}, misstating{content: ours + "3\n"}, different, cannotTell),
		ginkgo.Entry("as a finished beginning", server{DirectWrite: true}, misstating{content: "n\n1\n"}, different, notArrived),
	)

	ginkgo.It("is another one, by that size, if it may not be read", func(ctx context.Context) {
		d := to(server{})
		gomega.Expect(d.inspect(ctx, misstating{size: 2}, local)).To(gomega.Equal(different))
	})
})
