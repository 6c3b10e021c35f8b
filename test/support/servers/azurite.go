package servers

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector/httpclient"
	"daybook.dev/daybook/internal/manager/certificate"
	"daybook.dev/daybook/test/support/tools"
)

// AzuriteOptions shape a server.
type AzuriteOptions struct {
	// TLS also has it take bearer tokens, of which it checks all but the signature.
	TLS bool
}

// Azurite is a running Blob service of Microsoft's emulator, with one account.
type Azurite struct {
	*process
	// Endpoint is a URL: http://127.0.0.1:10000/acme.
	Endpoint, Account, AccountKey string
	// CABundle is the server's certificate, if it has one.
	CABundle string

	containers atomic.Int64
}

// AzuriteProgram returns a program that hack/install-azurite.sh installs: node, or a python with PyIceberg and adlfs.
func AzuriteProgram(name string) string { return azuriteFile("bin", name) }

func azuriteFile(folder, name string) string {
	return filepath.Join(tools.Root(), ".tools", "azurite", folder, name)
}

// StartAzurite starts a server with no containers. It keeps its blobs in memory and calls nobody.
func StartAzurite(opts AzuriteOptions) (*Azurite, error) {
	p, err := newProcess("azurite")
	if err != nil {
		return nil, err
	}
	a := &Azurite{process: p, Account: "acme", AccountKey: base64.StdEncoding.EncodeToString([]byte(rand.Text() + rand.Text()))}
	if err := a.launch(opts); err != nil {
		a.Stop()
		return nil, fmt.Errorf("starting Azurite: %w", err)
	}
	return a, nil
}

func (a *Azurite) launch(opts AzuriteOptions) error {
	script := azuriteFile("app/node_modules/.bin", "azurite-blob")
	if _, err := os.Stat(script); err != nil {
		return fmt.Errorf("it is not installed: run hack/install-azurite.sh: %w", err)
	}
	host, port, err := listenAddress("", 0)
	if err != nil {
		return err
	}
	cmd := exec.Command(AzuriteProgram("node"), script, "--blobHost", host, "--blobPort", strconv.Itoa(port),
		"--disableTelemetry", "--inMemoryPersistence", "--disableProductStyleUrl", "--silent")
	cmd.Dir, cmd.Env = a.work, []string{"HOME=" + a.work, "AZURITE_ACCOUNTS=" + a.Account + ":" + a.AccountKey}
	scheme := "http://"
	if opts.TLS {
		public, key, err := certificate.Issue([]string{host}, time.Now())
		if err == nil {
			err = writeFiles(a.work, map[string][]byte{"cert.pem": public, "key.pem": key})
		}
		if err != nil {
			return err
		}
		scheme, a.CABundle = "https://", string(public)
		cmd.Args = append(cmd.Args, "--cert", "cert.pem", "--key", "key.pem", "--oauth", "basic")
	}
	a.Endpoint = scheme + net.JoinHostPort(host, strconv.Itoa(port)) + "/" + a.Account
	return a.start(cmd, func() bool { return strings.Contains(a.Log(), "successfully listens") })
}

// NewContainer makes an empty container. It returns a Connection to it, less its login, and a client that is logged in.
func (a *Azurite) NewContainer(ctx context.Context) (spec v1alpha1.ConnectionSpec, _ *container.Client, _ error) {
	name := fmt.Sprint("container-", a.containers.Add(1))
	spec.AzureBlob, spec.CABundle = &v1alpha1.AzureBlobConnection{Account: a.Account, Container: name, Endpoint: a.Endpoint}, a.CABundle
	security, err := httpclient.TLSConfig(a.CABundle)
	if err != nil {
		return spec, nil, err
	}
	key, err := container.NewSharedKeyCredential(a.Account, a.AccountKey)
	if err != nil {
		return spec, nil, err
	}
	direct := &http.Client{Transport: &http.Transport{TLSClientConfig: security, MaxIdleConnsPerHost: 8, DisableCompression: true}}
	client, err := container.NewClientWithSharedKeyCredential(a.Endpoint+"/"+name, key,
		&container.ClientOptions{ClientOptions: azcore.ClientOptions{Transport: direct}})
	if err == nil {
		_, err = client.Create(ctx, nil)
	}
	return spec, client, err
}
