//go:build interop

package interop_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/connector/registry"
	"daybook.dev/daybook/internal/plan/ambient"
	"daybook.dev/daybook/internal/worker"
	"daybook.dev/daybook/test/support/contract"
	"daybook.dev/daybook/test/support/entra"
	"daybook.dev/daybook/test/support/proxied"
	"daybook.dev/daybook/test/support/rig"
	"daybook.dev/daybook/test/support/servers"
	"daybook.dev/daybook/test/support/specs"
)

// azureContainer is a Connection to an empty container, and a way to its blobs that bypasses the connector.
type azureContainer struct {
	spec   v1alpha1.ConnectionSpec
	secret map[string]string
	client *container.Client
}

func newAzureContainer(server *servers.Azurite) *azureContainer {
	spec, client, err := server.NewContainer(context.Background())
	Expect(err).NotTo(HaveOccurred())
	spec.SecretRef = &v1alpha1.Reference{Name: "azure"}
	return &azureContainer{spec, map[string]string{"accountKey": server.AccountKey}, client}
}

func (c *azureContainer) putWith(path string, content []byte, options *blockblob.UploadOptions) {
	Expect(c.client.NewBlockBlobClient(path).Upload(context.Background(), streaming.NopCloser(bytes.NewReader(content)), options)).Error().To(Succeed())
}

func (c *azureContainer) put(path string, content []byte) { c.putWith(path, content, nil) }

func (c *azureContainer) putFolder(path string) {
	c.putWith(path, nil, &blockblob.UploadOptions{Metadata: map[string]*string{"hdi_isfolder": new("true")}})
}

func (c *azureContainer) get(path string) []byte {
	answer := specs.Must(c.client.NewBlobClient(path).DownloadStream(context.Background(), nil))
	defer answer.Body.Close()
	return specs.Must(io.ReadAll(answer.Body))
}

func (c *azureContainer) bySAS(rights sas.ContainerPermissions, life time.Duration) *azureContainer {
	_, token, _ := strings.Cut(specs.Must(c.client.GetSASURL(rights, time.Now().Add(life), nil)), "?")
	c.secret = map[string]string{"sasToken": token}
	return c
}

func (c *azureContainer) subject() contract.Subject {
	source := specs.Must(registry.Open(context.Background(), c.spec, connector.Access{Secret: c.secret}))
	DeferCleanup(source.Close)
	return contract.Subject{Store: source.(connector.Store), Put: c.put, Get: c.get}
}

func (c *azureContainer) secretData() map[string][]byte {
	data := map[string][]byte{}
	for key, value := range c.secret {
		data[key] = []byte(value)
	}
	return data
}

func startAzurite(options servers.AzuriteOptions) *servers.Azurite {
	server := specs.Must(servers.StartAzurite(options))
	DeferCleanup(server.Stop)
	return server
}

// tableRights are those that the manual asks of a SAS for tables.
var tableRights = sas.ContainerPermissions{Read: true, List: true, Write: true, Delete: true}

// readByADLFS gives only a connection string, and names the FileIO: otherwise the reader would look for the account at Azure.
const readByADLFS = `import sys
from pyiceberg.table import StaticTable
location, endpoint, account, key = sys.argv[1:]
table = StaticTable.from_metadata(location, {
    "py-io-impl": "pyiceberg.io.fsspec.FsspecFileIO",
    "adls.connection-string": f"DefaultEndpointsProtocol=http;AccountName={account};AccountKey={key};BlobEndpoint={endpoint}"})
print(sorted(table.scan().to_arrow()["id"].to_pylist()))`

var _ = Describe("azureBlob on Azurite", Ordered, ContinueOnFailure, func() {
	var server *servers.Azurite
	BeforeAll(func() { server = startAzurite(servers.AzuriteOptions{}) })

	Describe("with an account key", func() {
		subject := func() contract.Subject { return newAzureContainer(server).subject() }
		contract.Store(subject)
		contract.TableStore(subject)
	})

	Describe("with a SAS", func() {
		subject := func() contract.Subject { return newAzureContainer(server).bySAS(tableRights, time.Hour).subject() }
		contract.Store(subject)
		contract.TableStore(subject)
	})

	It("says what is wrong with a login or a container", func(ctx SpecContext) {
		c := newAzureContainer(server)
		deliver := func() error { return c.subject().Deliver(ctx, contract.Delivery("a.csv", []byte("1"))) }
		c.bySAS(sas.ContainerPermissions{Read: true, List: true}, time.Hour)
		Expect(deliver()).To(And(MatchError(fs.ErrPermission), rig.FailPermanently("permissions of the SAS")))
		c.bySAS(tableRights, -time.Hour)
		Expect(deliver()).To(rig.FailPermanently("has not expired"))
		c.secret = map[string]string{"accountKey": "d3Jvbmc="}
		Expect(deliver()).To(rig.FailPermanently("accountKey in the Secret"))
		c.secret["accountKey"], c.spec.AzureBlob.Container = server.AccountKey, "absent"
		Expect(c.subject().Stat(ctx, "a.csv")).Error().To(rig.FailPermanently("no such container"))
	})

	It("takes a blob that marks a folder for a folder", func(ctx SpecContext) {
		c := newAzureContainer(server)
		c.putFolder("empty")
		c.putFolder("full")
		c.put("full/a.csv", nil)
		Expect(c.subject().Entries(ctx, "", "")).To(And(HaveLen(2), HaveEach(HaveField("IsDir", true))))
		Expect(c.subject().Stat(ctx, "empty")).To(HaveField("IsDir", true))
	})

	It("sends a large file in blocks, which replace the old one only after the gate", func(ctx SpecContext) {
		c, content := newAzureContainer(server), contract.Noise(64<<20+7)
		c.put("a.csv", []byte("old"))
		d := contract.Delivery("a.csv", content)
		d.Gate = &connector.Gate{Before: func() error { return errors.New("stopped") }}
		Expect(c.subject().Deliver(ctx, d)).To(MatchError(ContainSubstring("stopped")))
		Expect(c.get("a.csv")).To(BeEquivalentTo("old"))
		d.Gate = nil
		Expect(c.subject().Deliver(ctx, d)).To(Succeed())
		Expect(bytes.Equal(c.get("a.csv"), content)).To(BeTrue())
	})

	It("works through Squid, with the right login only", func(ctx SpecContext) {
		proxy := specs.Must(servers.StartSquid(proxied.Username, proxied.Password))
		DeferCleanup(proxy.Stop)
		c := newAzureContainer(server)
		c.spec.Proxy = &v1alpha1.Proxy{URL: proxy.URL, Login: true}
		c.secret["proxyUsername"], c.secret["proxyPassword"] = proxied.Username, "hunter2"
		Expect(c.subject().Stat(ctx, "a.csv")).Error().To(rig.FailPermanently("the proxy refused the login"))
		c.secret["proxyPassword"] = proxied.Password
		Expect(c.subject().Deliver(ctx, contract.Delivery("a.csv", []byte("1")))).To(Succeed())
		Expect(c.get("a.csv")).To(BeEquivalentTo("1"))
	})

	// sales reads the folder in/ of a container, and has its table there too.
	sales := func(c *azureContainer) *rig.Datasource {
		r := rig.NewDatasource(`{files: {connectionRef: {name: azure}, folder: in, pattern: "**/*"}, table: {connectionRef: {name: azure}}}`)
		r.Connect("azure", c.spec)
		r.Secrets["azure"] = c.secretData()
		return r
	}

	It("refreshes a table from blobs, with a journal, and PyIceberg reads it by its abfss locations", func(ctx SpecContext) {
		c := newAzureContainer(server)
		r := sales(c)
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		fmt.Fprint(packer, "id\n2\n")
		Expect(packer.Close()).To(Succeed())
		c.put("in/a.csv", []byte("id\n1\n"))
		c.putFolder("in/old")
		c.putWith("in/old/b.csv", packed.Bytes(), &blockblob.UploadOptions{HTTPHeaders: &blob.HTTPHeaders{BlobContentEncoding: new("gzip")}})
		time.Sleep(2100 * time.Millisecond) // A newer file would be read again.
		Expect(r.Refresh().Table.Rows).To(BeEquivalentTo(2))
		Expect(r.Refresh().FilesUnchanged).To(BeEquivalentTo(2))
		c.put("in/a.csv", []byte("id\n3\n"))
		location := r.Refresh().Table.Location
		Expect(location).To(Equal("abfss://" + c.spec.AzureBlob.Container + "@acme.dfs.core.windows.net/shop/sales"))
		Expect(r.Lines()[1:]).To(ConsistOf("2", "3"))
		Expect(c.subject().Entries(ctx, "shop/sales", "")).To(HaveKey(ContainSubstring("journal")))

		reader := exec.CommandContext(ctx, servers.AzuriteProgram("python"), "-I", "-c", readByADLFS, location, server.Endpoint, server.Account, server.AccountKey)
		reader.Env, reader.Stderr = []string{"AWS_EC2_METADATA_DISABLED=true"}, GinkgoWriter
		Expect(reader.Output()).To(BeEquivalentTo("[2, 3]\n"))
	})

	It("lets shards meet in the table's folder", func() {
		c := newAzureContainer(server).bySAS(tableRights, time.Hour)
		var want []string
		for i := range 6 {
			c.put(fmt.Sprintf("in/%d.csv", i), fmt.Appendf(nil, "id\n1%d\n", i))
			want = append(want, fmt.Sprint("1", i))
		}
		r := sales(c).With(`worker: {shards: 3}`)
		Expect(r.Start().Together()).To(ContainElement(HaveField("Table.Rows", BeEquivalentTo(6))))
		Expect(r.Lines()[1:]).To(ConsistOf(want))
	})

	It("delivers a file once, and a dataset, from a table there", func(ctx SpecContext) {
		c, s := newAzureContainer(server), rig.NewShop()
		s.Connections["outbox"], s.Secrets["azure"], s.Table.Connection = c.spec, c.secretData(), "outbox"
		s.Load("a.csv", rig.ShopHeader+rig.ShopSaturday)
		p := s.OutputPlan()
		Expect(worker.Run(ctx, p, s.Env)).To(HaveField("Outcome", v1alpha1.OutcomeDelivered))
		Expect(c.get(rig.DeliveredAs)).To(BeEquivalentTo(rig.SaturdayOut))
		c.put(rig.DeliveredAs, []byte("collected"))
		Expect(worker.Run(ctx, p, s.Env)).Error().To(Succeed())
		Expect(c.get(rig.DeliveredAs)).To(BeEquivalentTo("collected"), "a second attempt finds the first in the journal")

		s.Output.Select = []string{"day", "code"}
		s.Output.File, s.Output.Dataset = nil, &v1alpha1.DatasetDestination{
			ConnectionRef: v1alpha1.Reference{Name: "outbox"}, Prefix: "set", PartitionBy: []string{"code"}, FileLayout: v1alpha1.FileLayout{Format: v1alpha1.OutputCSV},
		}
		Expect(s.Deliver()).To(HaveField("Written", HaveLen(2)))
		Expect(c.get("set/code=007/data.csv")).To(BeEquivalentTo("day\n2026-10-17\n"))

		s.Output.Set, s.Output.Dataset.PartitionBy = []v1alpha1.NameValue{{Name: "firm", Value: "Acme Inc."}}, []string{"firm"}
		Expect(s.Deliver()).To(HaveField("Written", ConsistOf("set/firm=Acme%20Inc%2E/data.csv")))
		Expect(c.get("set/firm=Acme%20Inc%2E/data.csv")).To(ContainSubstring("007"))
	})

	It("refreshes over TLS with a workload identity, from a stand-in for Entra", func() {
		c, tenant := newAzureContainer(startAzurite(servers.AzuriteOptions{TLS: true})), entra.Start()
		c.put("in/a.csv", []byte("id\n1\n"))
		c.spec.SecretRef, c.spec.AzureBlob.WorkloadIdentity, c.spec.CABundle = nil, true, c.spec.CABundle+tenant.CABundle
		r := sales(c)
		Expect(rig.ErrorOf(r.Try(nil))).To(rig.FailPermanently("only to Azure's Blob service"))
		Expect(tenant.Asked.Load()).To(BeZero())
		GinkgoT().Setenv(ambient.AzureEndpointVariable, c.spec.AzureBlob.Endpoint)
		r.Refresh()
		Expect(r.Lines()[1:]).To(ConsistOf("1"))
	})
})
