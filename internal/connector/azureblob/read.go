package azureblob

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"k8s.io/utils/ptr"

	"daybook.dev/daybook/internal/connector"
)

var errNoListing = errors.New("the answer is no listing of blobs: check endpoint, and any proxy on the way")

// List implements connector.Source. A folder that is absent is just empty.
func (s *Store) List(ctx context.Context, folder, prefix string, visit func(connector.Entry) error) error {
	above := strings.TrimPrefix(key(folder)+"/", "/")
	pages := s.client.NewListBlobsHierarchyPager("/", &container.ListBlobsHierarchyOptions{
		Prefix: new(above + prefix), Include: container.ListBlobsInclude{Metadata: true},
	})
	// A folder may come both as a blob and as a prefix, and on two pages.
	folders := map[string]bool{}
	for pages.More() {
		page, err := pages.NextPage(ctx)
		if err == nil && page.Segment == nil {
			err = errNoListing
		}
		if err != nil {
			return s.describe("listing", folder, err)
		}
		for _, entry := range entriesOf(page.Segment) {
			below, isBelow := strings.CutPrefix(entry.Path, above)
			name, endsInSlash := strings.CutSuffix(below, "/")
			if !isBelow || strings.Contains(name, "/") {
				return s.describe("listing", folder, connector.Stray(entry.Path))
			}
			entry.Path, entry.IsDir = path.Join(folder, name), entry.IsDir || endsInSlash
			// This also skips the folder's own marker, and names that are not valid paths.
			if !connector.IsName(name) || entry.IsDir && folders[name] {
				continue
			}
			if entry.IsDir {
				folders[name] = true
			}
			if err := visit(entry); err != nil {
				return err
			}
		}
	}
	return nil
}

// entriesOf returns a page's entries, under the names that the store gave.
func entriesOf(page *container.BlobHierarchyListSegment) (entries []connector.Entry) {
	for _, folder := range page.BlobPrefixes {
		entries = append(entries, connector.Entry{Path: ptr.Deref(folder.Name, ""), IsDir: true})
	}
	for _, item := range page.BlobItems {
		p := ptr.Deref(item.Properties, container.BlobProperties{})
		entries = append(entries, entryOf(ptr.Deref(item.Name, ""), p.ContentLength, p.LastModified, p.ETag, item.Metadata))
	}
	return entries
}

// entryOf knows a folder by the mark that a hierarchical namespace gives it, as Hadoop and BlobFuse also do in a flat one.
func entryOf(name string, size *int64, modified *time.Time, tag *azcore.ETag, metadata map[string]*string) connector.Entry {
	return connector.Entry{
		Path: name, IsDir: strings.EqualFold(valueOf(metadata, "hdi_isfolder"), "true"),
		Size: ptr.Deref(size, 0), ModTime: ptr.Deref(modified, time.Time{}).UTC(), Version: versionOf(tag),
	}
}

// versionOf drops the quotes, which a header has and a listing has not.
func versionOf(tag *azcore.ETag) string { return strings.Trim(string(ptr.Deref(tag, "")), `"`) }

// valueOf ignores case, which differs between a header and a listing.
func valueOf(metadata map[string]*string, name string) string {
	for other, value := range metadata {
		if strings.EqualFold(other, name) {
			return ptr.Deref(value, "")
		}
	}
	return ""
}

// Stat implements connector.Source.
func (s *Store) Stat(ctx context.Context, name string) (connector.Entry, error) {
	if key(name) == "" {
		return connector.Entry{Path: name, IsDir: true}, nil
	}
	blob, err := s.blob(name)
	if err != nil {
		return connector.Entry{}, err
	}
	p, err := blob.GetProperties(ctx, nil)
	if err != nil {
		return connector.Entry{}, s.describe("looking at", name, err)
	}
	return entryOf(name, p.ContentLength, p.LastModified, p.ETag, p.Metadata), nil
}

// Download implements connector.Source. One request reads the whole blob, so its bytes are of one version.
func (s *Store) Download(ctx context.Context, file connector.Entry, w io.Writer) error {
	// Azure has kept a name that it lists. If it takes the request for another blob, the version differs.
	answer, err := s.client.NewBlobClient(key(file.Path)).DownloadStream(ctx, nil)
	if err = s.describe("reading", file.Path, err); errors.Is(err, fs.ErrNotExist) {
		return connector.Vanished(file.Path)
	} else if err != nil {
		return err
	}
	defer answer.Body.Close()
	if file.Version != "" && versionOf(answer.ETag) != file.Version {
		return connector.Changed(file.Path)
	}
	copied, err := io.Copy(w, answer.Body)
	if err == nil && copied != file.Size {
		return connector.Changed(file.Path)
	}
	return s.describe("copying", file.Path, err)
}
