package httpclient

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// SigV4 is a login by Amazon's Signature Version 4. The zero value is none.
type SigV4 struct {
	Region, Service                            string
	AccessKeyID, SecretAccessKey, SessionToken string
}

// sign comes last, since the signature covers the headers.
func (s SigV4) sign(request *http.Request, body []byte, now time.Time) error {
	if s.AccessKeyID == "" {
		return nil
	}
	sum := sha256.Sum256(body)
	digest := hex.EncodeToString(sum[:])
	request.Header.Set("X-Amz-Content-Sha256", digest)
	keys := aws.Credentials{AccessKeyID: s.AccessKeyID, SecretAccessKey: s.SecretAccessKey, SessionToken: s.SessionToken}
	return v4.NewSigner().SignHTTP(request.Context(), keys, request, digest, s.Service, s.Region, now, func(o *v4.SignerOptions) {
		o.DisableURIPathEscaping = s.Service == "s3" // Every other service escapes the path a second time.
	})
}
