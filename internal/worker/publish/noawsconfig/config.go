// Package config stands in for AWS's package of that name, by a replace in Daybook's go.mod.
//
// iceberg-go's REST client calls it when a catalog asks for SigV4. The real one would then look for credentials in
// the environment and at the node's metadata address. It also links four service clients, which compile patterns at
// every start. Daybook signs requests itself, with a Connection's Secret.
package config

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// LoadDefaultConfig looks nowhere. What the client signs with these empty keys is never sent.
func LoadDefaultConfig(context.Context) (aws.Config, error) {
	none := func(context.Context) (aws.Credentials, error) { return aws.Credentials{}, nil }
	return aws.Config{Credentials: aws.CredentialsProviderFunc(none)}, nil
}
