package ambient_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/plan/ambient"
)

var _ = DescribeTable("A pod's identity at Azure may go", func(endpoint, trusted string, may bool) {
	Expect(ambient.MayReceiveAzure(endpoint, trusted)).To(Equal(may))
},
	Entry(nil, "https://acme.blob.core.windows.net", "", true),
	Entry(nil, "https://ACME.blob.core.usgovcloudapi.net:443/", "", true),
	Entry(nil, "https://acme-secondary.blob.core.chinacloudapi.cn", "", true),
	Entry(nil, "https://acme.z7.blob.storage.azure.net", "", true),
	Entry(nil, "https://gateway.example/acme/", "https://gateway.example/acme", true),

	Entry(nil, "", "", false),
	Entry(nil, "https://gateway.example", "https://gateway.example:8443", false),
	Entry(nil, "http://acme.blob.core.windows.net", "", false),
	Entry(nil, "https://acme.blob.core.windows.net:8443", "", false),
	Entry(nil, "https://acme.blob.core.windows.net.other.example", "", false),
	Entry(nil, "https://acme.blob.core.windows.net@other.example", "", false),
	Entry(nil, "https://other.example/.blob.core.windows.net", "", false),
	Entry(nil, "https://acme.z7.web.core.windows.net", "", false),
	Entry(nil, "https://s3.amazonaws.com", "", false),
)
