package connections_test

import (
	"reflect"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/test/support/specs"
)

var _ = Describe("the table of kinds", func() {
	// A block is a field of ConnectionSpec whose type's name ends in Connection.
	var blocks []v1alpha1.ConnectionType
	for field := range reflect.TypeFor[v1alpha1.ConnectionSpec]().Fields() {
		if strings.HasSuffix(field.Type.String(), "Connection") {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			blocks = append(blocks, v1alpha1.ConnectionType(name))
		}
	}

	It("has one entry for each block of a spec", func() {
		var types []v1alpha1.ConnectionType
		for _, kind := range connections.Kinds {
			types = append(types, kind.Type)
		}
		Expect(types).To(ConsistOf(blocks), "each block of ConnectionSpec needs an entry in connections.Kinds, whose Type is its JSON name")
	})

	for _, block := range blocks {
		It("has a complete entry for "+string(block), func() {
			empty := specs.Connection(string(block) + ": {}")
			kind := connections.KindOf(&empty.Spec)
			Expect(kind.Type).To(Equal(block), "its isSet must test its own block")
			for _, name := range []string{"Can", "login", "check"} {
				Expect(reflect.ValueOf(kind).FieldByName(name).IsZero()).To(BeFalse(), "its entry needs %s", name)
			}
			Expect(connections.Check(empty).Faults).To(ContainElement(HaveField("Field", HavePrefix("spec."+string(block)+"."))),
				"its check must refuse an empty block")
			Expect(kind.Has(connections.WriteFiles) || !kind.Has(connections.HoldTables)).To(BeTrue(), "HoldTables needs WriteFiles")
			Expect(kind.Has(connections.ReadFiles) || !kind.Has(connections.WriteFiles)).To(BeTrue(), "WriteFiles needs ReadFiles")
		})
	}

	It("has one kind for APIs, one for mail and one for databases", func() {
		for _, need := range []connections.Capability{connections.CallAPI, connections.SendMail, connections.LoadDatabase} {
			able := slices.DeleteFunc(slices.Clone(connections.Kinds), func(k connections.Kind) bool { return !k.Has(need) })
			Expect(able).To(HaveLen(1), "the worker opens these by one function each: a second kind needs an interface in package connector")
		}
	})

	DescribeTable("encodes a folder's final dot only where it would be lost", func(fields, level, want string) {
		Expect(connections.KindOf(&specs.Connection(fields).Spec).ProtectLevel(level)).To(Equal(want))
	},
		Entry(nil, `azureBlob: {}`, "a=1.5..", "a=1.5.%2E"),
		Entry(nil, `azureBlob: {}`, "a=1.5", "a=1.5"),
		Entry(nil, `s3: {}`, "a=Inc.", "a=Inc."),
		Entry(nil, `volume: {}`, "a=Inc.", "a=Inc."),
	)

	DescribeTable("says how each logs in, and how many Runs may use it", func(fields, keys string, slots int) {
		spec := &specs.Connection(fields).Spec
		var groups []string
		for _, group := range connections.LoginOf(spec).Keys {
			groups = append(groups, strings.Join(group, "|"))
		}
		Expect(strings.Join(groups, " ")).To(Equal(keys))
		Expect(connections.Slots(spec)).To(Equal(slots))
	},
		Entry(nil, `sftp: {}`, "username password|ssh-privatekey", 4),
		Entry(nil, `s3: {}`, "accessKeyID secretAccessKey", 0),
		Entry(nil, `s3: {workloadIdentity: true}, maxConcurrentRuns: 2`, "", 2),
		Entry(nil, `volume: {}`, "", 0),
		Entry(nil, `sharePoint: {}`, "clientSecret", 4),
		Entry(nil, `http: {}`, "", 4),
		Entry(nil, `http: {auth: {type: Basic}}`, "username|password", 4),
		Entry(nil, `smtp: {}`, "", 4),
		Entry(nil, `smtp: {}, secretRef: {name: login}`, "username password", 4),
		Entry(nil, `smtp: {oauth2: {}}`, "clientID clientSecret", 4),
		Entry(nil, `database: {}`, "username password", 4),
	)
})
