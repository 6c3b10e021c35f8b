package ftps

import (
	"context"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/connector/egress"
)

// Connect opens an ftps Connection.
func Connect(ctx context.Context, spec v1alpha1.ConnectionSpec, access connector.Access) (*Store, error) {
	return Open(ctx, ConfigOf(spec, access))
}

// ConfigOf returns the Config of an ftps Connection.
func ConfigOf(spec v1alpha1.ConnectionSpec, access connector.Access) Config {
	secret := access.Secret
	return Config{
		FTPSConnection: *spec.FTPS, CABundle: spec.CABundle, Dialer: egress.For(spec, secret),
		Username: secret["username"], Password: secret["password"], Certificate: secret["tls.crt"], Key: secret["tls.key"],
		HandshakeTimeout: defaultHandshakeTimeout, StallTimeout: defaultStallTimeout,
	}
}
