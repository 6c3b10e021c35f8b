---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: connections.daybook.dev
spec:
  group: daybook.dev
  names:
    categories:
    - daybook
    kind: Connection
    listKind: ConnectionList
    plural: connections
    shortNames:
    - conn
    singular: connection
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.type
      name: Type
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .spec.secretRef.name
      name: Secret
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Connection says where a service is and how to log in to it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: The service and its login.
            properties:
              azureBlob:
                description: A container of Azure Blob Storage. The Secret holds accountKey
                  or sasToken.
                properties:
                  account:
                    description: The storage account's name.
                    maxLength: 24
                    minLength: 3
                    type: string
                  container:
                    description: The container's name.
                    maxLength: 63
                    minLength: 3
                    type: string
                  endpoint:
                    description: 'The URL of the account''s Blob service. Default:
                      https://ACCOUNT.blob.core.windows.net.'
                    maxLength: 2048
                    type: string
                  workloadIdentity:
                    description: |-
                      Logs in as the pod's service account (Microsoft Entra Workload ID), in place of a Secret. The endpoint must then
                      be Azure's, or the one in the pod's AZURE_STORAGE_SERVICE_ENDPOINT.
                    type: boolean
                required:
                - account
                - container
                type: object
              caBundle:
                description: PEM certificates of a private CA to trust, beside the
                  public ones.
                maxLength: 65536
                type: string
              database:
                description: A PostgreSQL or MySQL database. The Secret holds username
                  and password.
                properties:
                  driver:
                    description: The kind of database.
                    enum:
                    - PostgreSQL
                    - MySQL
                    type: string
                  host:
                    description: The server's name or address, with no scheme and
                      no port.
                    maxLength: 253
                    minLength: 1
                    type: string
                  name:
                    description: The database's name.
                    maxLength: 64
                    minLength: 1
                    type: string
                  port:
                    description: 'The server''s port. Default: 5432 for PostgreSQL
                      and 3306 for MySQL.'
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  tls:
                    description: |-
                      Verify encrypts and checks the server's certificate. VerifyCA takes a certificate for any name, but only from
                      caBundle. Require only encrypts, and None does not. Default: Verify.
                    enum:
                    - Verify
                    - VerifyCA
                    - Require
                    - None
                    type: string
                required:
                - driver
                - host
                - name
                type: object
              ftps:
                description: |-
                  An FTP server that is reached over TLS. The Secret holds username, and password or a client certificate (tls.crt
                  and tls.key), or both.
                properties:
                  directWrite:
                    description: |-
                      Writes files under their final name, for servers that cannot rename, or that collect a file once it is closed.
                      Others may then see half a file.
                    type: boolean
                  host:
                    description: The name or address that the server's certificate
                      has, with no scheme and no port.
                    maxLength: 253
                    minLength: 1
                    type: string
                  maxConnections:
                    description: |-
                      The most logins that a worker has open at once. Each moves one file at a time. Default: 4, and fewer from the
                      moment that the server refuses more.
                    format: int32
                    maximum: 64
                    minimum: 1
                    type: integer
                  port:
                    description: 'The server''s port. Default: 21, or 990 if tls is
                      Implicit.'
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  tls:
                    description: |-
                      Explicit asks for TLS after the server's greeting, and Implicit starts with it. Nothing is ever sent without it.
                      Default: Explicit.
                    enum:
                    - Explicit
                    - Implicit
                    type: string
                required:
                - host
                type: object
              http:
                description: An HTTP API. What the Secret holds depends on auth.type.
                properties:
                  auth:
                    description: 'How to log in. Default: not at all.'
                    properties:
                      audience:
                        description: 'For OAuth2: the API that the token is for, where
                          the server asks for it as audience.'
                        maxLength: 2048
                        type: string
                      header:
                        description: 'For APIKey: the header that carries the key.
                          Set this or query.'
                        maxLength: 255
                        type: string
                      query:
                        description: 'For APIKey: the query parameter that carries
                          the key. Set this or header.'
                        maxLength: 255
                        type: string
                      region:
                        description: 'For SigV4: the region''s code, such as eu-south-1.'
                        maxLength: 64
                        type: string
                      resource:
                        description: 'For OAuth2: the API that the token is for, where
                          the server asks for it as resource (RFC 8707).'
                        maxLength: 2048
                        type: string
                      scopes:
                        description: 'For OAuth2: the scopes to ask for.'
                        items:
                          maxLength: 512
                          type: string
                        maxItems: 50
                        type: array
                        x-kubernetes-list-type: atomic
                      service:
                        description: 'For SigV4: the name under which the service
                          signs, such as glue or s3tables.'
                        maxLength: 64
                        type: string
                      tokenURL:
                        description: 'For OAuth2: where tokens come from.'
                        maxLength: 2048
                        type: string
                      type:
                        description: |-
                          The Secret holds token for Bearer and APIKey, username and password for Basic, and clientID and
                          clientSecret for OAuth2 (client credentials). For SigV4 it holds accessKeyID, secretAccessKey and,
                          for temporary keys, sessionToken. For notify only, it holds signingKey for Signature, and for
                          SecretURL url, the whole address, which starts with baseURL. Default: None.
                        enum:
                        - None
                        - Bearer
                        - Basic
                        - APIKey
                        - OAuth2
                        - SigV4
                        - Signature
                        - SecretURL
                        type: string
                    type: object
                  baseURL:
                    description: What each path is added to, such as https://api.shop.example/v2.
                      Credentials go to its origin alone.
                    maxLength: 2048
                    minLength: 1
                    type: string
                  headers:
                    description: Fixed headers for each request. Credentials belong
                      in auth.
                    items:
                      description: NameValue is a header, a query parameter or a constant
                        column.
                      properties:
                        name:
                          description: The name.
                          maxLength: 255
                          minLength: 1
                          type: string
                        value:
                          description: The value.
                          maxLength: 4096
                          type: string
                      required:
                      - name
                      - value
                      type: object
                    maxItems: 50
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - baseURL
                type: object
              maxConcurrentRuns:
                description: |-
                  How many Runs may use this Connection at once. Each shard that runs counts as one. Default: 4, and no limit for
                  a kind that can hold tables or for publishing to a catalog.
                format: int32
                maximum: 10000
                minimum: 1
                type: integer
              proxy:
                description: 'The proxy through which the service, and any server
                  of its tokens, is reached. Default: the manager''s --proxy.'
                properties:
                  direct:
                    description: Uses no proxy, whatever the manager's default is.
                      Set nothing else with it.
                    type: boolean
                  login:
                    description: Logs in to the proxy with proxyUsername and proxyPassword
                      from the Connection's Secret.
                    type: boolean
                  noProxy:
                    description: |-
                      What is reached without the proxy: a domain with all below it, an address, a range such as 10.0.0.0/8, or
                      "dotless" for each name with no dot.
                    items:
                      maxLength: 255
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  url:
                    description: 'http://HOST:PORT for an HTTP proxy, or socks5://HOST:PORT.
                      Default: the manager''s --proxy.'
                    maxLength: 300
                    type: string
                type: object
              s3:
                description: |-
                  A bucket on S3 or a store that speaks its protocol. The Secret holds accessKeyID, secretAccessKey
                  and, for temporary keys, sessionToken.
                properties:
                  addressing:
                    description: |-
                      Path asks for HOST/BUCKET, and VirtualHost for BUCKET.HOST. Default: VirtualHost at Amazon, Google and Alibaba,
                      unless the bucket's name has a dot, and Path elsewhere.
                    enum:
                    - Path
                    - VirtualHost
                    type: string
                  bucket:
                    description: The bucket's name.
                    maxLength: 63
                    minLength: 3
                    type: string
                  endpoint:
                    description: 'The store''s URL, such as https://minio.example:9000.
                      Default: Amazon S3.'
                    maxLength: 2048
                    type: string
                  kmsKeyID:
                    description: |-
                      The ID, ARN or alias of a KMS key, with which the store encrypts each object that Daybook writes.
                      Default: the bucket's own setting.
                    maxLength: 2048
                    type: string
                  region:
                    description: 'The bucket''s region. Default: the one that the
                      store reports.'
                    maxLength: 64
                    type: string
                  workloadIdentity:
                    description: |-
                      Logs in as the pod's service account (IRSA or EKS Pod Identity), in place of a Secret. The endpoint must then be
                      Amazon S3, or the one in the pod's AWS_ENDPOINT_URL_S3.
                    type: boolean
                required:
                - bucket
                type: object
              secretRef:
                description: The Secret that holds the login. Only a Run's pod reads
                  it.
                properties:
                  name:
                    description: The object's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              sftp:
                description: An SFTP server. The Secret holds username, and password
                  or ssh-privatekey (with passphrase, if it has one).
                properties:
                  directWrite:
                    description: |-
                      Writes files under their final name, for servers that cannot rename, or that collect a file once it is closed.
                      Others may then see half a file.
                    type: boolean
                  disablePipelining:
                    description: Reads and writes each file in order, one request
                      at a time, for servers that cannot take more. It is much slower.
                    type: boolean
                  estimatedSizes:
                    description: |-
                      Takes a file that ends before its stated size if two downloads agree, for servers that estimate sizes, as
                      mainframes do. A file that the server always cuts at the same byte then passes for whole.
                    type: boolean
                  host:
                    description: The server's name or address, with no scheme and
                      no port.
                    maxLength: 253
                    minLength: 1
                    type: string
                  hostKeys:
                    description: |-
                      The server's public keys ("ssh-ed25519 AAAA…") or their fingerprints ("SHA256:…").
                      The login is never sent to a server that shows none of them.
                    items:
                      maxLength: 4096
                      type: string
                    maxItems: 16
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  legacyAlgorithms:
                    description: Also offers the weak ciphers, key exchanges and signatures
                      that old servers need.
                    type: boolean
                  maxOpenFiles:
                    description: |-
                      The most files and folders that a worker has open at once. Default: as many as it can use, and one from
                      the moment that the server refuses more.
                    format: int32
                    maximum: 64
                    minimum: 1
                    type: integer
                  port:
                    description: 'The server''s port. Default: 22.'
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                required:
                - host
                - hostKeys
                type: object
              sharePoint:
                description: A SharePoint document library, read through Microsoft
                  Graph. The Secret holds clientSecret.
                properties:
                  clientID:
                    description: The app's client id.
                    maxLength: 253
                    minLength: 1
                    type: string
                  graphURL:
                    description: 'Where Microsoft Graph is, for a national cloud.
                      Default: https://graph.microsoft.com.'
                    maxLength: 2048
                    type: string
                  library:
                    description: 'The library''s name, or the last part of its URL.
                      Default: the site''s default library.'
                    maxLength: 255
                    type: string
                  loginURL:
                    description: 'Where tokens come from, for a national cloud. Default:
                      https://login.microsoftonline.com.'
                    maxLength: 2048
                    type: string
                  siteURL:
                    description: The site, such as https://contoso.sharepoint.com/sites/finance.
                    maxLength: 2048
                    minLength: 1
                    type: string
                  tenantID:
                    description: 'The Microsoft Entra tenant: its id or one of its
                      domains.'
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - clientID
                - siteURL
                - tenantID
                type: object
              smtp:
                description: |-
                  A mail server. The Secret, if it needs a login, holds username and password, or for oauth2 clientID and
                  clientSecret (and username, where that is not the sender's address).
                properties:
                  allowedDomains:
                    description: 'The only domains that recipients may have. Default:
                      any.'
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  from:
                    description: The sender, such as "Reports <reports@shop.example>".
                    maxLength: 320
                    minLength: 3
                    type: string
                  host:
                    description: The server's name or address, with no scheme and
                      no port.
                    maxLength: 253
                    minLength: 1
                    type: string
                  oauth2:
                    description: Logs in with a token from client credentials, in
                      place of a password.
                    properties:
                      audience:
                        description: 'For OAuth2: the API that the token is for, where
                          the server asks for it as audience.'
                        maxLength: 2048
                        type: string
                      resource:
                        description: 'For OAuth2: the API that the token is for, where
                          the server asks for it as resource (RFC 8707).'
                        maxLength: 2048
                        type: string
                      scopes:
                        description: 'For OAuth2: the scopes to ask for.'
                        items:
                          maxLength: 512
                          type: string
                        maxItems: 50
                        type: array
                        x-kubernetes-list-type: atomic
                      tokenURL:
                        description: 'For OAuth2: where tokens come from.'
                        maxLength: 2048
                        type: string
                    type: object
                  port:
                    description: 'The server''s port. Default: 587 for StartTLS, 465
                      for Implicit and 25 for None.'
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  tls:
                    description: 'How the connection is encrypted. Nothing is sent
                      to a server that does not offer it. Default: StartTLS.'
                    enum:
                    - StartTLS
                    - Implicit
                    - None
                    type: string
                required:
                - from
                - host
                type: object
              volume:
                description: A PersistentVolumeClaim.
                properties:
                  claimName:
                    description: The claim's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                  subPath:
                    description: 'The folder on the volume that paths start from.
                      Default: its top.'
                    maxLength: 1024
                    type: string
                required:
                - claimName
                type: object
            type: object
          status:
            default: {}
            description: Whether the spec is valid.
            properties:
              conditions:
                description: |-
                  Ready, Reconciling and Stalled say whether the spec can run. LastRunSucceeded, Fresh, DaysComplete and Published
                  say how the data is doing. A Run has Succeeded, and Disrupted after an eviction.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                default: -1
                description: The generation of the spec that this status describes.
                format: int64
                type: integer
              type:
                description: The block that the spec has.
                maxLength: 32
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
