package servers

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"time"

	"daybook.dev/daybook/test/support/tools"
)

const (
	seaweedLogin = `{"identities": [{"name": "admin", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin"]}]}`
	// Without this policy the catalog serves a request whose signature is wrong.
	seaweedPolicy = `{"sts": {"tokenDuration": "1h", "maxSessionLength": "1h", "issuer": "test", "signingKey": %q}, "policy": {"defaultEffect": "Deny"}}`
)

// SeaweedFSOptions shape a server. Each has a default.
type SeaweedFSOptions struct {
	// Signed makes it ask for SigV4. Default: no login.
	Signed bool
}

// SeaweedFS is a running Iceberg REST catalog, with one warehouse and no namespace.
type SeaweedFS struct {
	*process
	// CatalogURL is where /v1 is added.
	CatalogURL                   string
	AccessKeyID, SecretAccessKey string
}

// StartSeaweedFS starts a server that calls nobody.
func StartSeaweedFS(opts SeaweedFSOptions) (*SeaweedFS, error) {
	p, err := newProcess("weed")
	if err != nil {
		return nil, err
	}
	s := &SeaweedFS{process: p, AccessKeyID: "daybook", SecretAccessKey: rand.Text()}
	if err := s.launch(opts); err != nil {
		s.Stop()
		return nil, fmt.Errorf("starting SeaweedFS: %w", err)
	}
	return s, nil
}

func (s *SeaweedFS) launch(opts SeaweedFSOptions) error {
	program, err := tools.Catalog("weed")
	if err != nil {
		return err
	}
	args := []string{
		"server", "-s3", "-ip=127.0.0.1", "-dir=" + s.work, "-master.peers=none", "-master.telemetry=false", "-master.volumeSizeLimitMB=64",
		"-filer.localSocket=" + s.work + "/filer.sock", "-s3.localSocket=" + s.work + "/s3.sock",
	}
	ports := map[string]int{}
	for _, flag := range strings.Fields("master.port master.port.grpc volume.port volume.port.grpc filer.port filer.port.grpc s3.port s3.port.grpc s3.port.iceberg") {
		if _, ports[flag], err = listenAddress("", 0); err != nil {
			return err
		}
		args = append(args, fmt.Sprintf("-%s=%d", flag, ports[flag]))
	}
	s.CatalogURL = fmt.Sprint("http://127.0.0.1:", ports["s3.port.iceberg"])
	if opts.Signed {
		args = append(args, "-s3.config=s3.json", "-s3.iam.config=iam.json")
		if err := writeFiles(s.work, map[string][]byte{
			"s3.json": fmt.Appendf(nil, seaweedLogin, s.AccessKeyID, s.SecretAccessKey), "iam.json": fmt.Appendf(nil, seaweedPolicy, rand.Text()+rand.Text()),
		}); err != nil {
			return err
		}
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = s.work, []string{"HOME=" + s.work, "AWS_EC2_METADATA_DISABLED=true"}
	probe := &http.Client{Transport: &http.Transport{}, Timeout: 5 * time.Second}
	err = s.start(cmd, func() bool {
		response, err := probe.Get(s.CatalogURL + "/v1/config")
		return err == nil && response.Body.Close() == nil
	})
	if err != nil {
		return err
	}
	// A request with no prefix goes to the table bucket of this name.
	shell := exec.Command(program, "shell", fmt.Sprintf("-master=127.0.0.1:%d.%d", ports["master.port"], ports["master.port.grpc"]))
	shell.Dir, shell.Env, shell.Stdin = s.work, cmd.Env, strings.NewReader("s3tables.bucket -create -name warehouse -account admin\n")
	_, err = output(shell)
	return err
}
