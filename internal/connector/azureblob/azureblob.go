// Package azureblob reads and writes blobs in a container of Azure Blob Storage, with or without a hierarchical namespace.
package azureblob

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"daybook.dev/daybook/internal/connector/egress"
	"daybook.dev/daybook/internal/connector/redact"
	"daybook.dev/daybook/internal/fault"
)

// Store is a container.
type Store struct {
	client  *container.Client
	sender  *sender
	dialer  egress.Dialer
	secrets *redact.Secrets
	// root is the container's URI, with a "/" at its end.
	root string
	// loginAdvice is the fix for a refused login.
	loginAdvice string
}

// Close implements connector.Source.
func (s *Store) Close() error {
	s.sender.close()
	return nil
}

// URI implements connector.TableStore.
func (s *Store) URI(path string) string { return s.root + key(path) }

// LocalPath implements connector.TableStore.
func (*Store) LocalPath(string) (string, bool) { return "", false }

func key(path string) string { return strings.Trim(path, "/") }

// blob refuses a path that Azure would take for another: it reads \ as /, and may drop a dot at the end of a name.
func (s *Store) blob(path string) (*blockblob.Client, error) {
	if strings.Contains(path, `\`) || strings.Contains(path+"/", "./") {
		return nil, fault.Permanentf("%s: Azure does not keep a backslash, or a dot at the end of a file's or a folder's name: change the name", s.URI(path))
	}
	return s.client.NewBlockBlobClient(key(path)), nil
}

// answerIn returns the status and the error code with which the store refused a request, if it did.
func answerIn(err error) (status int, code string) {
	if answer, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return answer.StatusCode, answer.ErrorCode
	}
	return 0, ""
}

func (s *Store) describe(action, path string, err error) error {
	if err == nil {
		return nil
	}
	return s.secrets.ScrubError(s.explain(action+" "+s.URI(path), err))
}

// explain reports the store's error code but not its message, which quotes what was signed.
func (s *Store) explain(what string, err error) error {
	status, code := answerIn(err)
	if status == 0 {
		if fault.IsPermanent(err) {
			return fmt.Errorf("%s: %w", what, err)
		}
		return fault.Transientf("%s: %w", what, err)
	}
	answer := s.secrets.Excerpt(fmt.Sprint(status, " ", code))
	switch {
	case status == http.StatusProxyAuthRequired:
		return fault.Permanentf("%s: %w", what, s.dialer.LoginRefusal())
	case code == "BlobNotFound", code == "PathNotFound":
		return fault.Permanentf("%s: %w", what, fs.ErrNotExist)
	case code == "ContainerNotFound":
		return fault.Permanentf("%s: the account has no such container: create it, or fix container or account", what)
	case code == "AuthenticationFailed", status == http.StatusUnauthorized:
		return fault.Permanentf("%s: the store refused the login (%s): %s", what, answer, s.loginAdvice)
	case code == "KeyBasedAuthenticationNotPermitted":
		return fault.Permanentf("%s: the account forbids its keys, and a SAS made from them: use workloadIdentity, or a user delegation SAS", what)
	// A firewall answers so too. It is no ErrPermission, which says that the login is good and lacks only this right.
	case code == "AuthorizationFailure":
		return fault.Permanentf("%s: the store refused the request (%s): check the account's network rules, and %s", what, answer, s.loginAdvice)
	case status == http.StatusForbidden:
		return fault.Permanentf("%s: %w (%s): check the permissions of the SAS, or the identity's role", what, fs.ErrPermission, answer)
	case code == "BlobArchived", code == "BlobBeingRehydrated":
		return fault.Permanentf("%s: the blob is archived: rehydrate it, and keep what Daybook uses out of the account's archiving rules", what)
	case strings.HasPrefix(code, "BlobImmutable"), code == "LeaseIdMissing":
		return fault.Permanentf("%s: the blob is locked (%s): lift its lease or its immutability policy, or use another name", what, answer)
	// The two codes come when another writer has the same name at the same time.
	case isTransient(status), code == "InvalidBlockList", code == "ConditionNotMet":
		return fault.Transientf("%s: the store answered %s", what, answer)
	case code == "":
		return fault.Permanentf("%s: the answer %s is not Azure's: check endpoint, and any proxy on the way", what, answer)
	default:
		return fault.Permanentf("%s: the store answered %s", what, answer)
	}
}
