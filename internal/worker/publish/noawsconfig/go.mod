module github.com/aws/aws-sdk-go-v2/config

go 1.26

require github.com/aws/aws-sdk-go-v2 v1.45.1

require github.com/aws/smithy-go v1.28.1 // indirect
