---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: outputs.daybook.dev
spec:
  group: daybook.dev
  names:
    categories:
    - daybook
    kind: Output
    listKind: OutputList
    plural: outputs
    shortNames:
    - out
    singular: output
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .spec.afterRefresh
      name: After refresh
      type: boolean
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.lastRun.phase
      name: Last run
      type: string
    - jsonPath: .status.troubleDays
      name: Trouble
      type: integer
    - jsonPath: .status.nextScheduleTime
      name: Next
      type: string
    - jsonPath: .spec.suspend
      name: Suspend
      priority: 1
      type: boolean
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Output delivers a table's rows under a dated name.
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
            description: What to deliver, where, and when.
            properties:
              afterRefresh:
                description: |-
                  Makes one Run for each successful refresh of the Datasource, standing for the same time. With several
                  Datasources, makes one after all of those that are scheduled most often, and reads the others as they are.
                  A refresh that is repeated for the same time delivers again only as redeliver says.
                type: boolean
              businessDayOfMonth:
                description: 'Keeps the schedule to these business days of each month:
                  1 is the first, and -1 the last.'
                items:
                  format: int32
                  maximum: 31
                  minimum: -31
                  type: integer
                maxItems: 31
                type: array
                x-kubernetes-list-type: atomic
              calendarRef:
                description: |-
                  The Calendar that says which days are business days, for runOn, businessDayOfMonth and the unit bd.
                  Default: Monday to Friday.
                properties:
                  name:
                    description: The object's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              catchUp:
                description: |-
                  What happens to times missed through downtime or a long run. All runs each in order (the newest
                  100 at most), Latest runs the newest, and None runs none that is over 5 minutes late.
                  Default: All, and Latest for a Snapshot.
                enum:
                - All
                - Latest
                - None
                type: string
              database:
                description: Loads a table of a database.
                properties:
                  connectionRef:
                    description: A database Connection.
                    properties:
                      name:
                        description: The object's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  keys:
                    description: 'For Merge: the columns that identify a row.'
                    items:
                      maxLength: 255
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  mode:
                    description: |-
                      Insert adds the rows. Replace removes all others. Merge replaces those with the same keys, and
                      ReplacePartition those with the same values of partitionBy.
                    enum:
                    - Insert
                    - Replace
                    - Merge
                    - ReplacePartition
                    type: string
                  partitionBy:
                    description: |-
                      For ReplacePartition: the columns that name a partition. If set gives all of them, that partition is cleared even
                      when no rows come, unless ifEmpty is Fail or Skip.
                    items:
                      maxLength: 255
                      type: string
                    maxItems: 8
                    type: array
                    x-kubernetes-list-type: atomic
                  table:
                    description: The table, as name or schema.name. It is created
                      when it is missing. It is not a template.
                    maxLength: 300
                    minLength: 1
                    type: string
                required:
                - connectionRef
                - mode
                - table
                type: object
              dataset:
                description: Writes a file for each partition.
                properties:
                  connectionRef:
                    description: A Connection that can hold tables, such as s3 or
                      volume.
                    properties:
                      name:
                        description: The object's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  csv:
                    description: How a CSV file is written.
                    properties:
                      bom:
                        description: Starts the file with a byte order mark, which
                          Excel needs to recognize UTF-8.
                        type: boolean
                      decimal:
                        description: 'The decimal mark. Default: a point.'
                        enum:
                        - .
                        - ','
                        type: string
                      delimiter:
                        description: 'The character between fields. Default: a comma,
                          and a tab for a name that ends in .tsv.'
                        maxLength: 4
                        type: string
                      encoding:
                        description: 'The text encoding, such as windows-1252. A character
                          that it lacks fails the Run. Default: UTF-8.'
                        maxLength: 40
                        type: string
                      escapeFormulas:
                        description: |-
                          True puts an apostrophe before all text that starts like a formula, and false before none. Default: true for
                          email; in a file, only before what a spreadsheet would run. A dataset is never escaped.
                        type: boolean
                      header:
                        description: 'Whether the first line names the columns. Default:
                          true.'
                        type: boolean
                      lineEnding:
                        description: 'What ends each line. Default: LF.'
                        enum:
                        - LF
                        - CRLF
                        type: string
                    type: object
                  format:
                    description: |-
                      The file's format, inside any .gz, .zst, .zip, .pgp or .gpg. Default: by the name's extension,
                      and Parquet for a dataset.
                    enum:
                    - CSV
                    - XLSX
                    - JSONLines
                    - Parquet
                    type: string
                  partitionBy:
                    description: The columns that give the folders, outermost first.
                    items:
                      maxLength: 255
                      type: string
                    maxItems: 8
                    type: array
                    x-kubernetes-list-type: atomic
                  prefix:
                    description: A template for the dataset's folder.
                    maxLength: 4096
                    minLength: 1
                    type: string
                required:
                - connectionRef
                - prefix
                type: object
              email:
                description: Sends one message.
                properties:
                  attachment:
                    description: A template for the attachment's name. The attachment
                      holds at most 15 MiB.
                    maxLength: 4096
                    minLength: 1
                    type: string
                  bcc:
                    description: Addresses that get a copy which the others do not
                      see.
                    items:
                      maxLength: 320
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  body:
                    description: The message's text. It is not a template, and is
                      sent as written.
                    maxLength: 65536
                    type: string
                  bodyTemplate:
                    description: A template for the message's text, in place of body.
                    maxLength: 65536
                    type: string
                  cc:
                    description: Addresses that get a copy.
                    items:
                      maxLength: 320
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  connectionRef:
                    description: An smtp Connection.
                    properties:
                      name:
                        description: The object's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  csv:
                    description: How a CSV file is written.
                    properties:
                      bom:
                        description: Starts the file with a byte order mark, which
                          Excel needs to recognize UTF-8.
                        type: boolean
                      decimal:
                        description: 'The decimal mark. Default: a point.'
                        enum:
                        - .
                        - ','
                        type: string
                      delimiter:
                        description: 'The character between fields. Default: a comma,
                          and a tab for a name that ends in .tsv.'
                        maxLength: 4
                        type: string
                      encoding:
                        description: 'The text encoding, such as windows-1252. A character
                          that it lacks fails the Run. Default: UTF-8.'
                        maxLength: 40
                        type: string
                      escapeFormulas:
                        description: |-
                          True puts an apostrophe before all text that starts like a formula, and false before none. Default: true for
                          email; in a file, only before what a spreadsheet would run. A dataset is never escaped.
                        type: boolean
                      header:
                        description: 'Whether the first line names the columns. Default:
                          true.'
                        type: boolean
                      lineEnding:
                        description: 'What ends each line. Default: LF.'
                        enum:
                        - LF
                        - CRLF
                        type: string
                    type: object
                  encrypt:
                    description: Encrypts the attachment with PGP.
                    properties:
                      publicKey:
                        description: The recipients' PGP public keys, as gpg --export
                          --armor prints them.
                        maxLength: 65536
                        minLength: 1
                        type: string
                      signWith:
                        description: Signs the file, inside the encryption.
                        properties:
                          secretRef:
                            description: The Secret that holds privateKey, and passphrase
                              if the key has one.
                            properties:
                              name:
                                description: The object's name.
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                            - name
                            type: object
                        required:
                        - secretRef
                        type: object
                    required:
                    - publicKey
                    type: object
                  format:
                    description: |-
                      The file's format, inside any .gz, .zst, .zip, .pgp or .gpg. Default: by the name's extension,
                      and Parquet for a dataset.
                    enum:
                    - CSV
                    - XLSX
                    - JSONLines
                    - Parquet
                    type: string
                  html:
                    description: Sends the body as HTML.
                    type: boolean
                  subject:
                    description: A template for the subject.
                    maxLength: 4096
                    minLength: 1
                    type: string
                  to:
                    description: The recipients' addresses.
                    items:
                      maxLength: 320
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  toColumn:
                    description: |-
                      With forEach: a column that holds each value's own recipients, beside those of to. The Connection must have
                      allowedDomains.
                    maxLength: 255
                    type: string
                  xlsx:
                    description: How a workbook is laid out.
                    properties:
                      columns:
                        description: How some of the columns are shown.
                        items:
                          description: XLSXColumn says how a workbook shows one column.
                            It changes no value.
                          properties:
                            format:
                              description: 'Excel''s code for numbers or dates, such
                                as #,##0.00 or dd/mm/yyyy. Default: every place of
                                a number, and dates as yyyy-mm-dd.'
                              maxLength: 200
                              type: string
                            name:
                              description: The column's name.
                              maxLength: 255
                              minLength: 1
                              type: string
                            width:
                              description: 'The width, in characters. Default: that
                                of its longest value, up to 60.'
                              format: int32
                              maximum: 255
                              minimum: 1
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 200
                        type: array
                        x-kubernetes-list-type: atomic
                      sheet:
                        description: 'A template for the sheet''s name. Default: Sheet1.'
                        maxLength: 255
                        type: string
                      title:
                        description: A template for a line above the header.
                        maxLength: 1024
                        type: string
                      totals:
                        description: The columns of numbers that a last row adds up.
                          The first of the others holds its label, Total.
                        items:
                          maxLength: 255
                          type: string
                        maxItems: 200
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                required:
                - attachment
                - connectionRef
                - subject
                type: object
              failedRunsHistoryLimit:
                description: 'How many failed Runs to keep. Runs from a manifest are
                  never pruned. Default: 10.'
                format: int32
                maximum: 1000
                minimum: 0
                type: integer
              file:
                description: Writes one file.
                properties:
                  connectionRef:
                    description: A Connection that takes files, such as sftp, s3 or
                      volume.
                    properties:
                      name:
                        description: The object's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  control:
                    description: After the file, and before any marker, writes one
                      that describes it.
                    properties:
                      content:
                        description: A template for its text. It also takes {file},
                          {rows}, and the {bytes} and {sha256} of the file as delivered.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      name:
                        description: A template for its name, in the data file's folder.
                          {file} is the data file's name.
                        maxLength: 4096
                        minLength: 1
                        type: string
                    required:
                    - content
                    - name
                    type: object
                  csv:
                    description: How a CSV file is written.
                    properties:
                      bom:
                        description: Starts the file with a byte order mark, which
                          Excel needs to recognize UTF-8.
                        type: boolean
                      decimal:
                        description: 'The decimal mark. Default: a point.'
                        enum:
                        - .
                        - ','
                        type: string
                      delimiter:
                        description: 'The character between fields. Default: a comma,
                          and a tab for a name that ends in .tsv.'
                        maxLength: 4
                        type: string
                      encoding:
                        description: 'The text encoding, such as windows-1252. A character
                          that it lacks fails the Run. Default: UTF-8.'
                        maxLength: 40
                        type: string
                      escapeFormulas:
                        description: |-
                          True puts an apostrophe before all text that starts like a formula, and false before none. Default: true for
                          email; in a file, only before what a spreadsheet would run. A dataset is never escaped.
                        type: boolean
                      header:
                        description: 'Whether the first line names the columns. Default:
                          true.'
                        type: boolean
                      lineEnding:
                        description: 'What ends each line. Default: LF.'
                        enum:
                        - LF
                        - CRLF
                        type: string
                    type: object
                  encrypt:
                    description: Encrypts the file with PGP.
                    properties:
                      publicKey:
                        description: The recipients' PGP public keys, as gpg --export
                          --armor prints them.
                        maxLength: 65536
                        minLength: 1
                        type: string
                      signWith:
                        description: Signs the file, inside the encryption.
                        properties:
                          secretRef:
                            description: The Secret that holds privateKey, and passphrase
                              if the key has one.
                            properties:
                              name:
                                description: The object's name.
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                            - name
                            type: object
                        required:
                        - secretRef
                        type: object
                    required:
                    - publicKey
                    type: object
                  folder:
                    description: |-
                      A template for the folder. One that holds a placeholder is created when it is missing; any other
                      must exist. Default: the Connection's top.
                    maxLength: 4096
                    type: string
                  format:
                    description: |-
                      The file's format, inside any .gz, .zst, .zip, .pgp or .gpg. Default: by the name's extension,
                      and Parquet for a dataset.
                    enum:
                    - CSV
                    - XLSX
                    - JSONLines
                    - Parquet
                    type: string
                  ifExists:
                    description: 'What to do when another file has the name. One with
                      the very same bytes counts as delivered. Default: Overwrite.'
                    enum:
                    - Overwrite
                    - Fail
                    - Skip
                    type: string
                  markerSuffix:
                    description: After the file, writes an empty one with this added
                      to its name, such as .done.
                    maxLength: 64
                    type: string
                  name:
                    description: A template for the file's name.
                    maxLength: 4096
                    minLength: 1
                    type: string
                  xlsx:
                    description: How a workbook is laid out.
                    properties:
                      columns:
                        description: How some of the columns are shown.
                        items:
                          description: XLSXColumn says how a workbook shows one column.
                            It changes no value.
                          properties:
                            format:
                              description: 'Excel''s code for numbers or dates, such
                                as #,##0.00 or dd/mm/yyyy. Default: every place of
                                a number, and dates as yyyy-mm-dd.'
                              maxLength: 200
                              type: string
                            name:
                              description: The column's name.
                              maxLength: 255
                              minLength: 1
                              type: string
                            width:
                              description: 'The width, in characters. Default: that
                                of its longest value, up to 60.'
                              format: int32
                              maximum: 255
                              minimum: 1
                              type: integer
                          required:
                          - name
                          type: object
                        maxItems: 200
                        type: array
                        x-kubernetes-list-type: atomic
                      sheet:
                        description: 'A template for the sheet''s name. Default: Sheet1.'
                        maxLength: 255
                        type: string
                      title:
                        description: A template for a line above the header.
                        maxLength: 1024
                        type: string
                      totals:
                        description: The columns of numbers that a last row adds up.
                          The first of the others holds its label, Total.
                        items:
                          maxLength: 255
                          type: string
                        maxItems: 200
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                required:
                - connectionRef
                - name
                type: object
              flow:
                description: 'The value of {flow}. Default: the Output''s name.'
                maxLength: 255
                type: string
              forEach:
                description: |-
                  A column. A file or an email is then delivered for each of its values, up to 1,000, with that value's rows.
                  The destination's templates have the value under the column's name, as in {store}.
                maxLength: 63
                type: string
              from:
                description: The Datasources whose tables give the rows. More than
                  one needs a query.
                items:
                  description: OutputSource names a table that an Output reads.
                  properties:
                    as:
                      description: 'The table''s name in the query. Default: the Datasource''s
                        name.'
                      maxLength: 63
                      type: string
                    name:
                      description: The Datasource's name.
                      maxLength: 253
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 16
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              ifEmpty:
                description: |-
                  With no rows, Fail fails the Run, Skip succeeds and writes nothing, and Write writes the columns alone.
                  Default: Fail, but Write for a database where set gives every column of partitionBy.
                enum:
                - Fail
                - Skip
                - Write
                type: string
              ifIncomplete:
                description: |-
                  When a source's day lacks some values, Deliver sends what there is and marks the day Incomplete, and Wait holds
                  the delivery until the day is complete or lateFor has passed. Default: Deliver.
                enum:
                - Deliver
                - Wait
                type: string
              journalRetention:
                description: 'How long the journal says what was read and sent. Default:
                  400d.'
                maxLength: 32
                type: string
              lateFor:
                description: 'How long later Runs make up for a missing value or a
                  delivery that was never made. 0s means not at all. Default: 14d.'
                maxLength: 32
                type: string
              notify:
                description: Who is told when a day's trouble starts or ends.
                items:
                  description: Notification is one receiver of messages about a feed's
                    trouble. It has exactly one of email and webhook.
                  properties:
                    email:
                      description: Sends a mail.
                      properties:
                        connectionRef:
                          description: An smtp Connection.
                          properties:
                            name:
                              description: The object's name.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                        to:
                          description: The recipients.
                          items:
                            maxLength: 320
                            type: string
                          maxItems: 50
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - connectionRef
                      - to
                      type: object
                    webhook:
                      description: Posts JSON.
                      properties:
                        connectionRef:
                          description: An http Connection.
                          properties:
                            name:
                              description: The object's name.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                        format:
                          description: 'JSON is for programs. Slack and Teams are
                            for those services'' incoming webhooks. Default: JSON.'
                          enum:
                          - JSON
                          - Slack
                          - Teams
                          type: string
                      required:
                      - connectionRef
                      type: object
                    when:
                      description: 'The changes to tell of. Default: both.'
                      items:
                        description: TroubleChange is a change in a day that a receiver
                          can be told of.
                        enum:
                        - TroubleStarts
                        - TroubleEnds
                        type: string
                      maxItems: 2
                      type: array
                      x-kubernetes-list-type: set
                  type: object
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
              parameters:
                description: Lines of the form "name = value". Each has one value
                  for the whole run, used in templates as {name}.
                items:
                  maxLength: 4096
                  type: string
                maxItems: 50
                type: array
                x-kubernetes-list-type: atomic
              query:
                description: |-
                  One read-only SELECT, in DuckDB's SQL, over the tables of from. It takes parameters as $name, and can reach
                  no file, network or setting. where, select and set apply to its result.
                maxLength: 65536
                type: string
              redeliver:
                description: |-
                  Sends a delivery again when a late or corrected file has changed its rows. Default: within 14d for a dataset or
                  a ReplacePartition whose partitions hold the day, and otherwise never.
                properties:
                  within:
                    description: 'How long after a delivery''s own time it is still
                      sent again. 0s means never. Default: 14d.'
                    maxLength: 32
                    type: string
                type: object
              renamedFrom:
                description: The name that this feed had before. It takes over that
                  feed's days and journal, and a Datasource its table.
                maxLength: 253
                type: string
              retries:
                description: 'How many times a Run is retried after a transient error.
                  Default: 3.'
                format: int32
                maximum: 20
                minimum: 0
                type: integer
              retryFor:
                description: |-
                  How long a Run goes on trying a server that is down, with no pod and no slot in between. It gives way at the
                  next scheduled time. 0s means not at all. Default: 12h.
                maxLength: 32
                type: string
              runOn:
                description: BusinessDays leaves out the schedule's times on closed
                  days.
                enum:
                - BusinessDays
                type: string
              schedule:
                description: |-
                  When to run: five cron fields, or @hourly, @daily, @weekly, @monthly or @yearly.
                  Without it there are only manual runs.
                maxLength: 256
                type: string
              select:
                description: 'The columns to write, in order. Default: all but _file
                  and _file_modified_at.'
                items:
                  maxLength: 255
                  type: string
                maxItems: 4096
                type: array
                x-kubernetes-list-type: atomic
              set:
                description: Constant text columns, added after the others. Their
                  values are templates.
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
              staleAfter:
                description: |-
                  How long without a success before the condition Fresh turns false. A refresh that finds nothing does not count.
                  Nor do closed days, for a feed that keeps business days. Without it there is no such condition.
                maxLength: 32
                type: string
              successfulRunsHistoryLimit:
                description: 'How many succeeded Runs to keep. Runs from a manifest
                  are never pruned. Default: 10.'
                format: int32
                maximum: 1000
                minimum: 0
                type: integer
              suspend:
                description: Stops automatic runs. Times missed meanwhile are not
                  caught up. Manual Runs still start.
                type: boolean
              timeZone:
                description: 'The IANA zone, such as Europe/Rome, of both the schedule
                  and the placeholders. Default: UTC.'
                maxLength: 64
                type: string
              timeout:
                description: 'How long a Run''s Job may take, retries included. Default:
                  1h.'
                maxLength: 32
                type: string
              where:
                description: Row filters, all of which must hold.
                items:
                  description: Filter keeps the rows whose column passes a test.
                  properties:
                    column:
                      description: The column's name, in any letter case.
                      maxLength: 255
                      minLength: 1
                      type: string
                    operator:
                      description: The test. In takes values, IsNull and IsNotNull
                        take nothing, and the others take value.
                      enum:
                      - Equals
                      - NotEquals
                      - LessThan
                      - AtMost
                      - GreaterThan
                      - AtLeast
                      - In
                      - IsNull
                      - IsNotNull
                      type: string
                    value:
                      description: A template. It must fit the column's type exactly,
                        and is read in the spec's zone.
                      maxLength: 4096
                      type: string
                    values:
                      description: The templates for In.
                      items:
                        maxLength: 4096
                        type: string
                      maxItems: 1000
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - column
                  - operator
                  type: object
                maxItems: 50
                type: array
                x-kubernetes-list-type: atomic
              worker:
                description: Settings for the pods that do the work.
                properties:
                  annotations:
                    additionalProperties:
                      description: MetadataValue is the value of a label or an annotation.
                      maxLength: 1024
                      type: string
                    description: Annotations for the pod. The manager's --allowed-pod-keys
                      must allow each key.
                    maxProperties: 32
                    type: object
                  imagePullSecrets:
                    description: 'Secrets with which to pull the worker''s image.
                      Default: those of the service account.'
                    items:
                      description: Reference names an object in the same namespace.
                      properties:
                        name:
                          description: The object's name.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 8
                    type: array
                    x-kubernetes-list-type: atomic
                  labels:
                    additionalProperties:
                      description: MetadataValue is the value of a label or an annotation.
                      maxLength: 1024
                      type: string
                    description: Labels for the pod. The manager's --allowed-pod-keys
                      must allow each key.
                    maxProperties: 32
                    type: object
                  nodeSelector:
                    additionalProperties:
                      description: MetadataValue is the value of a label or an annotation.
                      maxLength: 1024
                      type: string
                    description: Labels that the pod's node must have.
                    maxProperties: 32
                    type: object
                  priorityClassName:
                    description: The pod's priority class.
                    maxLength: 253
                    type: string
                  resources:
                    description: |-
                      CPU, memory and ephemeral storage. Default: a limit of 1Gi of memory, and requests of 100m of CPU and of
                      scratchSize if that is set, or else 1Gi. The default requests of a LimitRange come first.
                    properties:
                      limits:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: The most that the pod may use.
                        type: object
                      requests:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: What the scheduler sets aside for the pod.
                        type: object
                    type: object
                  scratchSize:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Disk space for downloads and work in progress. Default:
                      10Gi.'
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                  securityContext:
                    description: The user and groups as which the pod reads and writes
                      volumes.
                    properties:
                      fsGroup:
                        description: |-
                          Has Kubernetes give this group every file of each claim that the pod writes to. Set it only for claims that
                          no other application uses.
                        format: int32
                        minimum: 0
                        type: integer
                      runAsGroup:
                        description: 'The primary group. Default: 65532, and on OpenShift
                          the namespace''s.'
                        format: int32
                        minimum: 0
                        type: integer
                      runAsUser:
                        description: 'The user, which cannot be root. Default: 65532,
                          and on OpenShift the namespace''s.'
                        format: int32
                        minimum: 1
                        type: integer
                      seLinuxOptions:
                        description: For nodes with SELinux.
                        properties:
                          level:
                            description: 'The level, such as s0:c12,c34. Pods that
                              share a claim need the same. Default: one for each namespace.'
                            maxLength: 128
                            type: string
                        required:
                        - level
                        type: object
                      supplementalGroups:
                        description: Further groups, such as the one that may write
                          to a shared folder.
                        items:
                          format: int32
                          minimum: 0
                          type: integer
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  serviceAccountName:
                    description: The pod's service account, for workload identity.
                      The pod gets no token for the Kubernetes API.
                    maxLength: 253
                    type: string
                  shards:
                    description: |-
                      How many pods share a Datasource's files or API calls. Above 1, the table must be in an object store or on a
                      ReadWriteMany claim. Not allowed on an Output. Default: 1.
                    format: int32
                    maximum: 100
                    minimum: 1
                    type: integer
                  tolerations:
                    description: Taints that the pod tolerates.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
            required:
            - from
            type: object
          status:
            default: {}
            description: How the deliveries are doing.
            properties:
              activeRun:
                description: The active Run. Only one is active at a time.
                properties:
                  at:
                    description: The time for which the feed owes a refresh or a delivery
                      if this Run is deleted.
                    format: date-time
                    type: string
                  name:
                    description: The Run's name.
                    maxLength: 253
                    type: string
                  number:
                    description: The Run's number. The controller's own Sync has none.
                    format: int64
                    type: integer
                  uid:
                    description: The Run's UID.
                    maxLength: 64
                    type: string
                required:
                - name
                - number
                - uid
                type: object
              book:
                description: The feed's days.
                properties:
                  behind:
                    description: Whether the journal may know more than the copy,
                      as after a restore or a lost report.
                    type: boolean
                  copy:
                    description: The days, compressed. kubectl daybook days prints
                      them.
                    format: byte
                    maxLength: 32768
                    type: string
                  cursor:
                    description: How far the copy has read the journal.
                    maxLength: 64
                    type: string
                  failures:
                    description: How many of them in a row have achieved nothing.
                    format: int32
                    type: integer
                  feedUID:
                    description: The UID of the feed that this status was written
                      for. A restored feed has another.
                    maxLength: 64
                    type: string
                  lastNotice:
                    description: The highest number given to a notice.
                    format: int64
                    type: integer
                  nextTryTime:
                    description: The earliest time for the next one.
                    format: date-time
                    type: string
                  noticedUntil:
                    description: The latest time that has a notice because the feed
                      was suspended or its source failed.
                    format: date-time
                    type: string
                  notices:
                    description: What happened without a worker, and is not in the
                      journal yet.
                    items:
                      description: Notice is something that only the controller knows.
                        The next worker writes it to the journal.
                      properties:
                        cause:
                          description: Why it happened.
                          maxLength: 256
                          type: string
                        firstDay:
                          description: The first of the days that those times stand
                            for, such as 2026-10-15.
                          maxLength: 10
                          type: string
                        from:
                          description: The first of the times that it is about.
                          format: date-time
                          type: string
                        kind:
                          description: What happened.
                          enum:
                          - Failed
                          - Owed
                          - Skipped
                          - Dismissed
                          - Unknown
                          type: string
                        lastDay:
                          description: The last of those days.
                          maxLength: 10
                          type: string
                        number:
                          description: 1, 2, 3 and so on among the feed's notices.
                          format: int64
                          type: integer
                        runUID:
                          description: The UID of the last Run that it is about.
                          maxLength: 64
                          type: string
                        to:
                          description: The last of those times.
                          format: date-time
                          type: string
                      required:
                      - firstDay
                      - kind
                      - lastDay
                      type: object
                    maxItems: 50
                    type: array
                    x-kubernetes-list-type: atomic
                  runs:
                    description: How many Syncs and owed deliveries of the controller's
                      own have ended. It is part of the next one's name.
                    format: int64
                    type: integer
                  since:
                    description: When the controller first saw that feed. What was
                      due before then may have been sent by the one before it.
                    format: date-time
                    type: string
                  store:
                    description: Where an Output's journal is, so that an edit to
                      from does not move it.
                    properties:
                      connection:
                        description: The Connection's name, or none for the claim
                          daybook-tables.
                        type: string
                    type: object
                  suspended:
                    description: Whether the feed was suspended when the controller
                      last saw it.
                    type: boolean
                  syncedGeneration:
                    description: The feed's generation when a worker last reported
                      the days.
                    format: int64
                    type: integer
                type: object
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
              lastDelivery:
                description: 'For afterRefresh: what was last delivered.'
                properties:
                  at:
                    description: The time that the Run stood for.
                    format: date-time
                    type: string
                  snapshots:
                    description: The snapshots that it read.
                    items:
                      description: SnapshotRead is the state of a table that an Output
                        read.
                      properties:
                        datasource:
                          description: The Datasource's name.
                          maxLength: 253
                          type: string
                        snapshot:
                          description: The id of the Iceberg snapshot.
                          maxLength: 20
                          type: string
                      required:
                      - datasource
                      - snapshot
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - at
                type: object
              lastRequestedAt:
                description: The latest value of the annotation daybook.dev/requestedAt
                  that was given a Run.
                maxLength: 256
                type: string
              lastRun:
                description: The latest refresh or delivery to end. A Run for an earlier
                  time does not replace a failure.
                properties:
                  at:
                    description: The time that the Run stood for.
                    format: date-time
                    type: string
                  backfill:
                    description: Whether it was a backfill.
                    type: boolean
                  message:
                    description: What it did, or why it failed.
                    maxLength: 4096
                    type: string
                  missing:
                    description: The values that had no file.
                    properties:
                      count:
                        description: How many there were.
                        format: int32
                        type: integer
                      sample:
                        description: 'The first of them, each with the path that was
                          expected: day=2026-10-15 (in/sales_20261015.csv).'
                        items:
                          maxLength: 2048
                          type: string
                        maxItems: 100
                        type: array
                        x-kubernetes-list-type: atomic
                    required:
                    - count
                    type: object
                  name:
                    description: The Run's name.
                    maxLength: 253
                    type: string
                  number:
                    description: The Run's number.
                    format: int64
                    type: integer
                  phase:
                    description: Succeeded or Failed.
                    enum:
                    - Pending
                    - Waiting
                    - Running
                    - Succeeded
                    - Failed
                    type: string
                required:
                - at
                - name
                - phase
                type: object
              lastRunNumber:
                description: The highest number given to a Run.
                format: int64
                type: integer
              lastScheduleTime:
                description: The latest scheduled time that was given a Run or skipped.
                format: date-time
                type: string
              lastSuccessTime:
                description: When a Run last succeeded, other than a backfill or a
                  refresh that found nothing.
                format: date-time
                type: string
              nextScheduleTime:
                description: The next scheduled time. It lies in the past while missed
                  times are being caught up.
                format: date-time
                type: string
              notified:
                description: What each item of notify has been told.
                items:
                  description: ReceiverStatus is what one item of notify has been
                    told, and has yet to be.
                  properties:
                    days:
                      description: The days that are in trouble, as far as the messages
                        that were sent or are waiting say.
                      items:
                        type: string
                      maxItems: 400
                      type: array
                      x-kubernetes-list-type: atomic
                    failures:
                      description: How often sending it has failed.
                      format: int32
                      type: integer
                    lastFailure:
                      description: Why it last failed.
                      type: string
                    nextTryTime:
                      description: When it is tried again.
                      format: date-time
                      type: string
                    receiver:
                      description: The Connection's name, and for mail a hash of the
                        recipients.
                      type: string
                    run:
                      description: The name of the one Run that may send the first
                        of them.
                      type: string
                    sent:
                      description: How many messages have been sent.
                      format: int64
                      type: integer
                    waiting:
                      description: The messages that are not known to have arrived,
                        oldest first.
                      items:
                        description: Message tells one receiver of a change in a feed's
                          trouble.
                        properties:
                          ended:
                            description: The days whose trouble has ended, by state.
                            items:
                              description: DayGroup is days that have one state and
                                one cause.
                              properties:
                                cause:
                                  description: The cause, without anything that it
                                    quotes from the data.
                                  maxLength: 512
                                  type: string
                                days:
                                  description: The dates, in order.
                                  items:
                                    maxLength: 10
                                    type: string
                                  maxItems: 400
                                  type: array
                                  x-kubernetes-list-type: atomic
                                state:
                                  description: 'Their state. The last group of a full
                                    list has none: it holds all the other days.'
                                  maxLength: 16
                                  type: string
                              required:
                              - days
                              type: object
                            maxItems: 10
                            type: array
                            x-kubernetes-list-type: atomic
                          id:
                            description: The same at each try, so that a receiver
                              can drop a second copy.
                            maxLength: 64
                            type: string
                          started:
                            description: The days whose trouble has started, by cause.
                            items:
                              description: DayGroup is days that have one state and
                                one cause.
                              properties:
                                cause:
                                  description: The cause, without anything that it
                                    quotes from the data.
                                  maxLength: 512
                                  type: string
                                days:
                                  description: The dates, in order.
                                  items:
                                    maxLength: 10
                                    type: string
                                  maxItems: 400
                                  type: array
                                  x-kubernetes-list-type: atomic
                                state:
                                  description: 'Their state. The last group of a full
                                    list has none: it holds all the other days.'
                                  maxLength: 16
                                  type: string
                              required:
                              - days
                              type: object
                            maxItems: 10
                            type: array
                            x-kubernetes-list-type: atomic
                          time:
                            description: When the change was seen.
                            format: date-time
                            type: string
                        required:
                        - id
                        - time
                        type: object
                      maxItems: 10
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - receiver
                  type: object
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
              observedCalendar:
                description: A digest of the Calendar as it was last seen.
                maxLength: 16
                type: string
              observedGeneration:
                default: -1
                description: The generation of the spec that this status describes.
                format: int64
                type: integer
              observedSchedule:
                description: The schedule and zone that nextScheduleTime was worked
                  out from.
                maxLength: 512
                type: string
              preview:
                description: 'What the next run will use: a line for each templated
                  field.'
                items:
                  maxLength: 1024
                  type: string
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              refreshesSeen:
                description: 'For afterRefresh: the latest refresh of each Datasource
                  that has been handled.'
                items:
                  description: SeenRefresh is how far an Output has followed one Datasource.
                  properties:
                    datasource:
                      description: The Datasource's name.
                      maxLength: 253
                      type: string
                    refresh:
                      description: The refresh. It is absent until the Datasource
                        has had one.
                      properties:
                        at:
                          description: The time that the Run stood for.
                          format: date-time
                          type: string
                        ended:
                          description: When it ended. No two refreshes of a Datasource
                            have the same value.
                          format: date-time
                          type: string
                        foundNothing:
                          description: Whether it found no files or records. Such
                            a refresh does not count for Fresh.
                          type: boolean
                        number:
                          description: The Run's number.
                          format: int64
                          type: integer
                        snapshot:
                          description: The id of the table's snapshot after it.
                          maxLength: 20
                          type: string
                        unchanged:
                          description: Whether it read nothing new, and so left every
                            row as it was.
                          type: boolean
                      required:
                      - at
                      - ended
                      - number
                      type: object
                    waiting:
                      description: Whether it has had no Run yet, because it waits
                        for the refresh of another Datasource.
                      type: boolean
                  required:
                  - datasource
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              skippedTimes:
                description: How many scheduled times catchUp has skipped in all.
                format: int64
                type: integer
              trouble:
                description: Those days, by state.
                items:
                  description: Trouble sums up the days in trouble that have one state.
                  properties:
                    days:
                      description: How many they are.
                      format: int32
                      type: integer
                    since:
                      description: When the oldest of them fell due.
                      format: date-time
                      type: string
                    state:
                      description: Their state. Pending stands for days whose Run
                        is held up.
                      enum:
                      - Pending
                      - Outdated
                      - Incomplete
                      - Missing
                      - Failed
                      type: string
                  required:
                  - days
                  - since
                  - state
                  type: object
                maxItems: 5
                type: array
                x-kubernetes-list-type: atomic
              troubleDays:
                description: How many days are in trouble. It is absent until the
                  book has begun.
                format: int32
                type: integer
            type: object
            x-kubernetes-map-type: atomic
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
