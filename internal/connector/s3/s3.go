// Package s3 reads and writes objects in a bucket, on Amazon S3 or a store that speaks its protocol.
package s3

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/encrypt"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector/egress"
	"daybook.dev/daybook/internal/connector/httpclient"
	"daybook.dev/daybook/internal/connector/redact"
	"daybook.dev/daybook/internal/fault"
)

// requestAttempts is low because the Run is retried too.
const requestAttempts = 4

// Config is a bucket and a login.
type Config struct {
	Bucket string
	// Endpoint is a URL. Default: Amazon S3.
	Endpoint string
	Region   string
	// CABundle holds PEM certificates to trust beside the system's.
	CABundle string
	Dialer   egress.Dialer

	Addressing v1alpha1.S3Addressing
	// KMSKeyID, if set, names the key with which the store encrypts what is written.
	KMSKeyID string

	// WorkloadIdentity takes the login from IRSA or EKS Pod Identity, in place of the keys.
	WorkloadIdentity                           bool
	AccessKeyID, SecretAccessKey, SessionToken string

	// StallTimeout is how long a connection may carry nothing. Default: 2 minutes.
	StallTimeout time.Duration
}

// Store is a bucket.
type Store struct {
	client    *minio.Core
	dialer    egress.Dialer
	transport *http.Transport
	bucket    string
	secrets   *redact.Secrets
	// encryption is nil without a KMS key.
	encryption encrypt.ServerSide
}

// Open sends no request: the credentials may have rights to only a few keys, so only real work can test them.
func Open(_ context.Context, config Config) (*Store, error) {
	endpoint, err := url.Parse(cmp.Or(config.Endpoint, "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "https" && endpoint.Scheme != "http" || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, fault.Permanentf("endpoint must be a URL with no login and no path, such as https://minio.example:9000")
	}
	transport, err := httpclient.ForObjects(config.Dialer.Transport(), config.CABundle, config.StallTimeout)
	if err != nil {
		return nil, err
	}
	login, err := config.credentials()
	if err != nil {
		return nil, err
	}
	secrets := redact.New(append(config.Dialer.Secrets(), config.SecretAccessKey)...)
	client, err := minio.NewCore(endpoint.Host, &minio.Options{
		Creds: login, Secure: endpoint.Scheme == "https", Region: config.Region, MaxRetries: requestAttempts,
		Transport:    &tokenRecorder{next: transport, secrets: secrets},
		BucketLookup: lookups[config.Addressing],
	})
	if err != nil {
		return nil, fault.Permanentf("endpoint: %w", err)
	}
	if config.Endpoint != "" {
		keepHost(client, config.Bucket)
	}
	store := &Store{client: client, dialer: config.Dialer, transport: transport, bucket: config.Bucket, secrets: secrets}
	if config.KMSKeyID != "" {
		store.encryption, _ = encrypt.NewSSEKMS(config.KMSKeyID, nil) // Only a context can make it fail.
	}
	return store, nil
}

var lookups = map[v1alpha1.S3Addressing]minio.BucketLookupType{
	v1alpha1.AddressingPath: minio.BucketLookupPath, v1alpha1.AddressingVirtualHost: minio.BucketLookupDNS,
}

// keepHost stops the library from exchanging one of Amazon's hosts for a dual-stack one from its own list of regions,
// which a VPC endpoint does not serve.
func keepHost(client *minio.Core, bucket string) {
	endpoint := *client.EndpointURL()
	client.SetS3EnableDualstack(strings.Contains(endpoint.Host, "dualstack"))
	// A global host must still give way to the bucket's region, and a directory bucket's to its zone.
	if s3utils.GetRegionFromURL(endpoint) != "" && !s3utils.IsS3ExpressBucket(bucket) && !strings.Contains(bucket, ".") {
		// This is the library's only way to fix the host. It takes no bucket with a dot.
		client.SetS3TransferAccelerate(endpoint.Host)
	}
}

func (c Config) credentials() (*credentials.Credentials, error) {
	switch {
	case !c.WorkloadIdentity:
		return credentials.NewStaticV4(c.AccessKeyID, c.SecretAccessKey, c.SessionToken), nil
	// Without either the library would ask the node for its own role, which is not the service account's.
	case os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") == "" && os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") == "":
		return nil, fault.Permanentf("workloadIdentity is set, but this process was given no identity: " +
			"set worker.serviceAccountName to an account that has a role through IRSA or EKS Pod Identity")
	}
	// IRSA's token goes to STS, which is outside. Pod Identity's goes unencrypted to the node's agent, at an address
	// that is forbidden for the store.
	route := c.Dialer.Transport()
	if os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") == "" {
		route = egress.UnguardedTransport()
	}
	transport, err := httpclient.ForObjects(route, c.CABundle, c.StallTimeout)
	if err != nil {
		return nil, err
	}
	transport.DisableKeepAlives = true
	return credentials.New(&credentials.IAM{Client: &http.Client{Transport: transport}}), nil
}

// Close implements connector.Source.
func (s *Store) Close() error {
	s.transport.CloseIdleConnections()
	return nil
}

// URI implements connector.TableStore.
func (s *Store) URI(path string) string { return "s3://" + s.bucket + "/" + key(path) }

// LocalPath implements connector.TableStore.
func (*Store) LocalPath(string) (string, bool) { return "", false }

func key(path string) string { return strings.Trim(path, "/") }

func (s *Store) describe(action, path string, err error) error {
	if err == nil {
		return nil
	}
	return s.secrets.ScrubError(s.explain(action, path, err))
}

// explain reports the store's error code but not its message, which may quote the access key or the token.
func (s *Store) explain(action, path string, err error) error {
	what := action + " " + s.URI(path)
	if cause := httpclient.Unreachable(err); cause != nil {
		return fault.Permanentf("%s: %w", what, cause)
	}
	answer, ok := errors.AsType[minio.ErrorResponse](err)
	if !ok {
		return fault.Transientf("%s: %w", what, err)
	}
	switch code, status := answer.Code, answer.StatusCode; {
	case status == http.StatusProxyAuthRequired:
		return fault.Permanentf("%s: %w", what, s.dialer.LoginRefusal())
	case code == minio.NoSuchKey:
		return fault.Permanentf("%s: %w", what, fs.ErrNotExist)
	case code == minio.NoSuchBucket:
		return fault.Permanentf("%s: there is no bucket %s: create it, or fix bucket or endpoint", what, s.bucket)
	case code == "InvalidAccessKeyId", code == "SignatureDoesNotMatch", code == "InvalidToken", code == "InvalidTokenId", code == "ExpiredToken":
		return fault.Permanentf("%s: the store refused the login (%s): check accessKeyID, secretAccessKey and sessionToken in the Secret", what, code)
	case code == "AuthorizationHeaderMalformed", code == "InvalidRegion", status == http.StatusMovedPermanently:
		return fault.Permanentf("%s: the store answered %s: check region and endpoint, or leave them out", what, code)
	case code == "InvalidObjectState":
		return fault.Permanentf("%s: the object is archived, as in Glacier: restore it, and keep what Daybook reads out of the bucket's archiving rules", what)
	case code == "PathStyleDomainForbidden", code == "VirtualHostDomainRequired", code == "SecondLevelDomainForbidden":
		return fault.Permanentf("%s: the store answered %s: set addressing to VirtualHost", what, code)
	case slices.Contains(transientCodes, code), isTransient(status):
		return fault.Transientf("%s: the store answered %d %s", what, status, code)
	case isAboutKMS(answer):
		return fault.Permanentf("%s: the store cannot use the KMS key (%s): check kmsKeyID, that the key is enabled, "+
			"and that the login has kms:GenerateDataKey and kms:Decrypt", what, code)
	case status == http.StatusForbidden:
		return fault.Permanentf("%s: %w (%s): check the keys and the bucket's policy", what, fs.ErrPermission, code)
	default:
		return fault.Permanentf("%s: the store answered %d %s", what, status, code)
	}
}

// transientCodes come with a status that is otherwise permanent.
var transientCodes = []string{"RequestTimeout", "RequestTimeTooSkewed", "BadDigest", minio.NoSuchUpload, "KMS.ThrottlingException"}

// isAboutKMS also reads the message, since a key's policy refuses with the same code as a bucket's.
func isAboutKMS(answer minio.ErrorResponse) bool {
	return strings.HasPrefix(strings.ToUpper(answer.Code), "KMS") ||
		strings.Contains(answer.Message, "perform: kms:") || strings.Contains(answer.Message, "KMS is not configured")
}

func isTransient(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	case http.StatusNotImplemented:
		return false
	default:
		return status < http.StatusMultipleChoices || status >= http.StatusInternalServerError
	}
}
