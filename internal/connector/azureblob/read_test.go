package azureblob_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/connector"
)

func listing(entries, next string) string {
	return "<EnumerationResults><Blobs>" + entries + "</Blobs><NextMarker>" + next + "</NextMarker></EnumerationResults>"
}

func blobXML(name, metadata string) string {
	return "<Blob><Name>" + name + "</Name><Properties><Content-Length>0</Content-Length></Properties><Metadata>" + metadata + "</Metadata></Blob>"
}

func prefixXML(name string) string { return "<BlobPrefix><Name>" + name + "</Name></BlobPrefix>" }

// entriesOf returns a folder's paths, with a / after each that is a folder.
func entriesOf(ctx context.Context, source connector.Source, folder string) (paths []string, err error) {
	err = source.List(ctx, folder, "", func(entry connector.Entry) error {
		if entry.IsDir {
			entry.Path += "/"
		}
		paths = append(paths, entry.Path)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return paths, nil
}

var _ = Describe("A listing", func() {
	list := func(ctx context.Context, pages map[string]string) ([]string, error) {
		return entriesOf(ctx, open(at(serve(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, pages[r.URL.Query().Get("marker")])
		})), withKey), "in")
	}

	It("has each folder once, however it is listed, and goes on after an empty page", func(ctx SpecContext) {
		const isFolder = "<hdi_isfolder>true</hdi_isfolder>"
		Expect(list(ctx, map[string]string{
			"":  listing(blobXML("in/", "")+blobXML("in/a.csv", "")+blobXML("in/empty", isFolder)+blobXML("in/full", isFolder), "2"),
			"2": listing("", "3"),
			"3": listing(prefixXML("in/full/")+prefixXML("in/a.csv/")+prefixXML("in/../"), ""),
		})).To(ConsistOf("in/a.csv", "in/empty/", "in/full/", "in/a.csv/"))
	})

	DescribeTable("is not taken for complete", func(ctx SpecContext, second, says string) {
		Expect(list(ctx, map[string]string{"": listing(blobXML("in/a.csv", ""), "2"), "2": second})).Error().To(MatchError(ContainSubstring(says)))
	},
		Entry("with no body", "", "no listing"),
		Entry("with a web page", "<html><body>Log in</body></html>", "no listing"),
		Entry("when it is cut short", "<EnumerationResults><Blobs>", "EOF"),
		Entry("with another folder's blob", listing(blobXML("out/a.csv", ""), ""), "no name in that folder"),
	)
})

var _ = It("A download that breaks off is a transient error", func(ctx SpecContext) {
	store := open(at(serve(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "9")
		fmt.Fprint(w, "1,2")
	})), withKey)
	Expect(store.Download(ctx, connector.Entry{Path: "a.csv", Size: 9}, io.Discard)).To(failTransiently("unexpected EOF"))
})

var _ = It("A listed blob is read under its name, also with a dot at a folder's end", func(ctx SpecContext) {
	store := open(at(serve(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"1"`)
		fmt.Fprint(w, r.URL.Path)
	})), withKey)
	const want = "/lake/Acme Inc./a.csv"
	var read strings.Builder
	file := connector.Entry{Path: "Acme Inc./a.csv", Size: int64(len(want)), Version: "1"}
	Expect(store.Download(ctx, file, &read)).To(Succeed())
	Expect(read.String()).To(Equal(want))
	file.Version = "2"
	Expect(store.Download(ctx, file, io.Discard)).To(MatchError(connector.ErrChanged), "Azure may answer with another blob")
})
