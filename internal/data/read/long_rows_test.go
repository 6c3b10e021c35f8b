package read

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing/iotest"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
)

var _ = Describe("A text file, while others hold the memory", func() {
	long := strings.Repeat("x", 3<<20)
	var stage *Stage
	var release func()
	BeforeEach(func() {
		var err error
		stage, err = NewStage(&v1alpha1.DatasourceSpec{Files: &v1alpha1.FilesSource{}}, time.UTC, 1, GinkgoT().TempDir(), 1<<30)
		Expect(err).NotTo(HaveOccurred())
		release = stage.Memory.Reserve(1 << 30)
	})

	It("is read at once if its rows are short", func() {
		content := "id,note\n" + strings.Repeat("1,"+long[:1000]+"\n", 5000)
		Expect(stage.Add(0, Only(Part{Name: "a.csv", Content: strings.NewReader(content)}))).To(BeEquivalentTo(5000))
	})

	DescribeTable("with long rows ends its download and waits", func(name, content string) {
		download, server := io.Pipe()
		var notes []string
		ended := make(chan error)
		go func() {
			_, err := stage.Scan(0, Part{Name: name, Content: download}, func(cells [][]byte) { notes = append(notes, string(cells[1])) })
			ended <- err
		}()
		Expect(io.WriteString(server, content)).To(Equal(len(content)))
		Expect(server.Close()).To(Succeed())
		Consistently(ended).ShouldNot(Receive())
		release()
		Expect(<-ended).To(Succeed())
		Expect(slices.Equal(notes, []string{"a", long, "b"})).To(BeTrue(), "the rows differ")
		stage.Memory.Reserve(1 << 30)()
	},
		Entry("as CSV", "a.csv", "id,note\n1,a\n2,"+long+"\n3,b\n"),
		Entry("as JSON", "a.jsonl", `{"id":1,"note":"a"}`+"\n"+`{"id":2,"note":"`+long+`"}`+"\n"+`{"id":3,"note":"b"}`+"\n"),
	)

	It("with long rows fails if its download does", func() {
		broken := errors.New("the connection broke")
		content := io.MultiReader(strings.NewReader("id,note\n1,"+long+"\n"), iotest.ErrReader(broken))
		Expect(stage.Add(0, Only(Part{Name: "a.csv", Content: content}))).Error().To(MatchError(broken))
	})
})
