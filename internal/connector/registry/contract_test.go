package registry_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/connector/registry"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/test/support/contract"
	"daybook.dev/daybook/test/support/servers"
)

// services has a line for each kind of Connection that has files. Each service must pass the specs of all that the
// table says its kind can do.
var services = map[v1alpha1.ConnectionType][]service{
	v1alpha1.ConnectionSFTP:       {openSSH(servers.SFTPOptions{}), openSSH(servers.SFTPOptions{Deny: []string{"posix-rename", "fsync"}})},
	v1alpha1.ConnectionFTPS:       {ftpsStandIn},
	v1alpha1.ConnectionS3:         {minIO},
	v1alpha1.ConnectionVolume:     {localFolder},
	v1alpha1.ConnectionSharePoint: {graphTenant},
}

// inInterop are the kinds whose server is slow to install. test/interop runs the same specs for them.
var inInterop = map[v1alpha1.ConnectionType]bool{v1alpha1.ConnectionAzureBlob: true}

// service declares how its server starts, and returns a function that gives each spec an empty store there.
type service func() (empty func() store)

// store is a Connection as a user would write it, and a way to its files that bypasses the connector.
type store struct {
	spec   v1alpha1.ConnectionSpec
	access connector.Access
	files  contract.Subject
	// remove is for a kind that is only read.
	remove func(ctx context.Context, path string) error
}

func (s store) open() connector.Source {
	GinkgoHelper()
	source, err := registry.Open(context.Background(), s.spec, s.access)
	Expect(err).NotTo(HaveOccurred())
	return source
}

var _ = Describe("the connector for", func() {
	for _, kind := range connections.Kinds {
		if !kind.Has(connections.ReadFiles) || inInterop[kind.Type] {
			continue
		}
		It(string(kind.Type)+" is in the contract suite", func() {
			Expect(services[kind.Type]).NotTo(BeEmpty(), "add a line for %s to services, in this file", kind.Type)
		})
		for _, start := range services[kind.Type] {
			Describe(string(kind.Type), Ordered, ContinueOnFailure, func() { keepsContract(kind, start()) })
		}
	}
})

func keepsContract(kind connections.Kind, empty func() store) {
	It("needs only the Secret keys that the table names", func(ctx SpecContext) {
		s := empty()
		Expect(connections.KindOf(&s.spec).Type).To(Equal(kind.Type))
		all := s.access.Secret
		s.access.Secret = map[string]string{}
		for _, keys := range connections.LoginOf(&s.spec).Keys {
			Expect(all).To(HaveKey(keys[0]))
			s.access.Secret[keys[0]] = all[keys[0]]
		}
		source := s.open()
		DeferCleanup(source.Close)
		s.files.Put("a.csv", nil)
		Expect(contract.Readable{Source: source}.Entries(ctx, "", "")).To(HaveKey("a.csv"))
	})

	if !kind.Has(connections.WriteFiles) {
		contract.Source(func() contract.Readable {
			s := empty()
			return contract.Readable{Source: s.open(), Put: s.files.Put, Remove: s.remove}
		})
		return
	}
	subject := func() contract.Subject {
		s := empty()
		s.files.Store = s.open().(connector.Store)
		return s.files
	}
	contract.Store(subject)
	if kind.Has(connections.HoldTables) {
		contract.TableStore(subject)
	}
	if !kind.NoFolders {
		contract.FileSystem(subject)
	}
}
