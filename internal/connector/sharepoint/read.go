package sharepoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/connector/httpclient"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/lazy"
)

// selectItem leaves out the download URL, which is a credential and most of an item's bytes.
const selectItem = "?$select=id,name,size,cTag,eTag,lastModifiedDateTime,file,folder"

type item struct {
	ID       string    `json:"id"`
	Name     string    `json:"name"`
	Size     int64     `json:"size"`
	CTag     string    `json:"cTag"`
	ETag     string    `json:"eTag"`
	Modified time.Time `json:"lastModifiedDateTime"`
	File     *struct{} `json:"file"`
	Folder   *struct{} `json:"folder"`
}

// entry's Version starts with the id, by which the file is downloaded.
func (it item) entry(path string) connector.Entry {
	return connector.Entry{
		Path: path, IsDir: it.Folder != nil, Size: it.Size, ModTime: it.Modified, Version: url.PathEscape(it.ID) + " " + cmp.Or(it.CTag, it.ETag),
	}
}

// address returns the URL of a path. It returns false for a path that no item can have, which Graph would misread.
func (l *Library) address(name, suffix string) (string, bool) {
	if name = strings.Trim(name, "/"); name == "" {
		return l.drive + "/root" + strings.TrimPrefix(suffix, ":"), true
	}
	return l.drive + "/root:/" + escape(name) + suffix, fs.ValidPath(name) && !strings.ContainsAny(name, `\*<>?:|"`)
}

func absent(name string) error { return fault.Permanentf("%s: %w", name, fs.ErrNotExist) }

// List implements connector.Source. The folder is matched in any letter case, and entries keep the caller's spelling.
// Items that are neither file nor folder, such as OneNote notebooks, are left out.
func (l *Library) List(ctx context.Context, folder, prefix string, visit func(connector.Entry) error) error {
	address, possible := l.address(folder, ":/children"+selectItem+"&$top=1000")
	if !possible {
		return absent(folder)
	}
	err := eachPage(ctx, l, address, func(items []item) error {
		for _, it := range items {
			if it.File == nil && it.Folder == nil || !strings.HasPrefix(it.Name, prefix) {
				continue
			}
			if !connector.IsName(it.Name) {
				return connector.Stray(l.client.Excerpt([]byte(it.Name)))
			}
			if err := visit(it.entry(path.Join(folder, it.Name))); err != nil {
				return err
			}
		}
		return nil
	})
	switch {
	case err == nil:
		return nil
	case refusalIn(err).isAbsence() && folder != "":
		return absent(folder)
	default:
		return fmt.Errorf("listing %s: %w", cmp.Or(folder, "the library"), l.explain(err))
	}
}

// Stat implements connector.Source.
func (l *Library) Stat(ctx context.Context, name string) (connector.Entry, error) {
	address, possible := l.address(name, selectItem)
	if !possible {
		return connector.Entry{}, absent(name)
	}
	it, err := get[item](ctx, l, address)
	switch {
	case err == nil:
		return it.entry(name), nil
	case refusalIn(err).isAbsence():
		return connector.Entry{}, absent(name)
	default:
		return connector.Entry{}, fmt.Errorf("%s: %w", name, l.explain(err))
	}
}

// officeFile matches the names of files that SharePoint writes its own metadata into, so that their listed size is off.
var officeFile = lazy.Regexp(`(?i)\.(xl|do[ct]|pp|pot)\w*$`)

// Download implements connector.Source. A content tag is never reused, so one check after the download shows any change
// since the listing.
func (l *Library) Download(ctx context.Context, file connector.Entry, w io.Writer) error {
	id, _, _ := strings.Cut(file.Version, " ")
	if other, _ := l.readAs.LoadOrStore(id, file.Path); other != file.Path && strings.EqualFold(other.(string), file.Path) {
		return fault.Permanentf("%s and %s are one file, since SharePoint ignores letter case: spell the folder in one way", other, file.Path)
	}
	size, failure := l.copyContent(ctx, id, w)
	if failure != nil && refusalIn(failure).status != http.StatusNotFound {
		return l.downloadError(file.Path, failure)
	}
	switch now, err := l.Stat(ctx, file.Path); {
	case errors.Is(err, fs.ErrNotExist):
		return connector.Vanished(file.Path)
	case err != nil:
		return err
	case now.Version != file.Version:
		return connector.Changed(file.Path)
	case failure != nil:
		return l.downloadError(file.Path, failure)
	case size != file.Size && !officeFile().MatchString(file.Path):
		return fault.Transientf("%s: %d bytes came, and SharePoint lists %d", file.Path, size, file.Size)
	default:
		return nil
	}
}

func (l *Library) copyContent(ctx context.Context, id string, w io.Writer) (int64, error) {
	response, err := l.client.Open(ctx, httpclient.Request{URL: l.drive + "/items/" + id + "/content"})
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	return io.Copy(w, response.Body)
}

var afterOrigin = lazy.Regexp(`(https?://[^/\s]+)/\S*`)

// downloadError shows only the origin of a URL, and nothing of the response, which may repeat the URL.
func (l *Library) downloadError(name string, err error) error {
	switch refused := refusalIn(err); {
	case refused.isLogin:
		return fmt.Errorf("%s: %w", name, l.explain(err))
	case refused.status == http.StatusForbidden:
		return fault.Permanentf("%s: the app may list it but not download it (403): have the site's download policy, or the file's label or malware flag, checked", name)
	case refused.status != 0:
		// The download URL lasts only minutes, and the next attempt gets a new one.
		return fault.Transientf("%s: the download was answered with %d %s", name, refused.status, http.StatusText(refused.status))
	case !afterOrigin().MatchString(err.Error()):
		return fmt.Errorf("%s: %w", name, err)
	case fault.IsPermanent(err):
		return fault.Permanentf("%s: %s", name, afterOrigin().ReplaceAllString(err.Error(), "$1"))
	default:
		return fault.Transientf("%s: %s", name, afterOrigin().ReplaceAllString(err.Error(), "$1"))
	}
}
