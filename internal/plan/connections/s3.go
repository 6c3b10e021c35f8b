package connections

import (
	"net/netip"
	"net/url"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/plan/ambient"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/valid"
)

// bucketName is as lenient as the oldest buckets and other stores need.
var bucketName = lazy.Regexp(`^[A-Za-z0-9][\w.:-]*[A-Za-z0-9]$`)

var regionName = lazy.Regexp(`^[\w.-]*$`)

var kmsKeyName = lazy.Regexp(`^[[:graph:]]*$`)

func s3Login(spec *v1alpha1.ConnectionSpec) Login {
	if !spec.S3.WorkloadIdentity {
		return Login{Keys: [][]string{{"accessKeyID"}, {"secretAccessKey"}}, Hint: "accessKeyID and secretAccessKey, or set s3.workloadIdentity"}
	}
	login := Login{NoSecret: "workloadIdentity takes the place of a Secret: remove one of them", Identity: specPath.Child("s3", "workloadIdentity")}
	if !ambient.IsAmazonS3(spec.S3.Endpoint) {
		login.ForeignHost = specPath.Child("s3", "endpoint")
	}
	return login
}

func checkS3(f *findings.List, spec *v1alpha1.ConnectionSpec) {
	path, s3 := specPath.Child("s3"), spec.S3
	if !bucketName().MatchString(s3.Bucket) || strings.Contains(s3.Bucket, "..") {
		f.Invalid(path.Child("bucket"), s3.Bucket, "write the bucket's name alone, with no s3:// and no folder")
	}
	if !regionName().MatchString(s3.Region) {
		f.Invalid(path.Child("region"), s3.Region, "write the region's code, such as eu-south-1")
	}
	if !kmsKeyName().MatchString(s3.KMSKeyID) {
		f.Invalid(path.Child("kmsKeyID"), s3.KMSKeyID, "write the key's ID, ARN or alias, such as alias/lake, with no blanks")
	}
	if s3.Addressing == v1alpha1.AddressingVirtualHost {
		checkVirtualHost(f, s3)
	}
	if s3.Endpoint == "" {
		return
	}
	// No message repeats the URL, which may hold a login or a signature.
	endpoint, err := url.Parse(s3.Endpoint)
	at := path.Child("endpoint")
	switch {
	case strings.Contains(s3.Endpoint, "@"):
		f.Conceal(at, "the URL cannot hold a login: that goes in the Secret")
	case err != nil || !valid.IsWebURL(endpoint):
		f.Conceal(at, "write a URL that starts with https:// or http://, such as https://minio.example:9000")
	case endpoint.Path != "" && endpoint.Path != "/" || endpoint.RawQuery != "" || endpoint.Fragment != "":
		f.Conceal(at, "the URL ends after its host and port: the bucket goes in bucket, and folders in the specs that use it")
	}
	refuseMetadata(f, at, s3.Endpoint)
	if s3.WorkloadIdentity && !f.Refused(at) && !ambient.IsAmazonS3(s3.Endpoint) {
		f.Warn(at, "this is not Amazon S3, so a Run fails unless its pod's %s names it too", ambient.EndpointVariable)
	}
}

func checkVirtualHost(f *findings.List, s3 *v1alpha1.S3Connection) {
	at := specPath.Child("s3", "addressing")
	endpoint, err := url.Parse(s3.Endpoint)
	if err != nil {
		return
	}
	switch _, err := netip.ParseAddr(endpoint.Hostname()); {
	case err == nil:
		f.Forbidden(at, "a bucket's name cannot go before an IP address: use Path, or a host name in endpoint")
	case s3.WorkloadIdentity && !ambient.IsAmazonS3(s3.Endpoint):
		f.Forbidden(at, "workloadIdentity sends the pod's token to no host below this endpoint: use Path, or a Secret")
	case strings.Contains(s3.Bucket, ".") && endpoint.Scheme != "http":
		f.Warn(at, "a wildcard certificate does not cover a bucket with a dot in its name: use Path")
	}
}
