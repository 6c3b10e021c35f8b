---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: datasources.daybook.dev
spec:
  group: daybook.dev
  names:
    categories:
    - daybook
    kind: Datasource
    listKind: DatasourceList
    plural: datasources
    shortNames:
    - dsrc
    singular: datasource
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.lastRun.phase
      name: Last run
      type: string
    - jsonPath: .status.troubleDays
      name: Trouble
      type: integer
    - jsonPath: .status.lastRun.missing.count
      name: Missing
      type: integer
    - jsonPath: .status.table.rows
      name: Rows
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
        description: Datasource reads dated files, an API or a database into a table,
          on a schedule.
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
            description: What to read, and when.
            properties:
              api:
                description: The API to call. Set this, files or database.
                properties:
                  body:
                    description: |-
                      The body of a POST: a JSON value of at most 100 KiB, whose strings are templates.
                      A string that is just an epoch placeholder becomes a number.
                    x-kubernetes-preserve-unknown-fields: true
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
                  headers:
                    description: Headers. Their values are templates.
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
                  method:
                    description: 'The method. Default: GET.'
                    enum:
                    - GET
                    - POST
                    type: string
                  minInterval:
                    description: The least time between two requests. Without it several
                      calls are made at once.
                    maxLength: 32
                    type: string
                  pagination:
                    description: How to ask for further pages. Without it, a response
                      that says there are more fails the Run.
                    properties:
                      in:
                        description: 'Where param and sizeParam go. Default: Query.'
                        enum:
                        - Query
                        - Body
                        type: string
                      param:
                        description: The parameter that carries the page, the offset
                          or the cursor. In a body it is a dotted path.
                        maxLength: 255
                        type: string
                      path:
                        description: A JMESPath to the next cursor or link. NextLink
                          without it follows the Link header.
                        maxLength: 1024
                        type: string
                      size:
                        description: How many records to ask for in a page.
                        format: int32
                        minimum: 1
                        type: integer
                      sizeParam:
                        description: The parameter that carries size.
                        maxLength: 255
                        type: string
                      start:
                        description: 'The first page or offset. Default: 0 for Offset.
                          For Page, the server is asked whether it starts at 0 or
                          at 1.'
                        format: int32
                        minimum: 0
                        type: integer
                      type:
                        description: |-
                          Page and Offset continue until a page is empty. Cursor and NextLink continue until a response names no next page.
                          None reads one response, even if it says that there are more.
                        enum:
                        - Page
                        - Offset
                        - Cursor
                        - NextLink
                        - None
                        type: string
                      verifyEnd:
                        description: |-
                          With false, any empty or repeated page ends a call, as does a 400, 404, 416 or 422 after the first page,
                          whatever the responses' totals say. Default: true, so a call that may have ended early fails the Run.
                        type: boolean
                    required:
                    - type
                    type: object
                  path:
                    description: A template for the path below the Connection's baseURL.
                    maxLength: 4096
                    type: string
                  query:
                    description: Query parameters. Their values are templates.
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
                  response:
                    description: Where the records are in a response.
                    properties:
                      csv:
                        description: How CSV responses are written, where that cannot
                          be detected.
                        properties:
                          decimal:
                            description: 'The decimal mark. Default: the only one
                              that fits a column''s values.'
                            enum:
                            - .
                            - ','
                            type: string
                          delimiter:
                            description: 'The character between fields. Default: whichever
                              of comma, semicolon, tab and | the first lines show.'
                            maxLength: 4
                            type: string
                          encoding:
                            description: 'The text encoding, such as windows-1252.
                              A byte order mark overrides it. Default: UTF-8.'
                            maxLength: 40
                            type: string
                          header:
                            description: |-
                              Whether the first row names the columns. Without one they are column1, column2 and so on. Default: true,
                              but a first row that looks like data fails the Run.
                            type: boolean
                          nullValues:
                            description: Texts that mean "no value", such as n/a,
                              also in workbooks. An empty field without quotes always
                              does.
                            items:
                              maxLength: 64
                              type: string
                            maxItems: 32
                            type: array
                            x-kubernetes-list-type: atomic
                          quotes:
                            description: |-
                              Double reads "" inside quotes as a quote, and Backslash also \". With None a quote is an ordinary character.
                              Default: Double, but quotes that seem to enclose whole rows fail the Run.
                            enum:
                            - Double
                            - Backslash
                            - None
                            type: string
                          skipFooter:
                            description: How many lines to skip at the end of each
                              file.
                            format: int32
                            maximum: 10000
                            minimum: 0
                            type: integer
                          skipRows:
                            description: How many lines to skip at the top of each
                              file.
                            format: int32
                            maximum: 10000
                            minimum: 0
                            type: integer
                          thousands:
                            description: 'The mark between groups of three digits.
                              Default: the only one that fits a column''s values.'
                            enum:
                            - .
                            - ','
                            - ' '
                            - ''''
                            type: string
                          trailer:
                            description: The line that must end each file. The file
                              is refused without it, or if its count or sums differ.
                            properties:
                              fields:
                                description: Where each field is, in a line that has
                                  no separators.
                                items:
                                  description: Positions are a part of a line.
                                  properties:
                                    from:
                                      description: The first position, counted from
                                        1.
                                      format: int32
                                      maximum: 65536
                                      minimum: 1
                                      type: integer
                                    to:
                                      description: The last position, which is included.
                                      format: int32
                                      maximum: 65536
                                      minimum: 1
                                      type: integer
                                  required:
                                  - from
                                  - to
                                  type: object
                                maxItems: 64
                                type: array
                                x-kubernetes-list-type: atomic
                              rowCountExtra:
                                description: 'How many lines that number includes
                                  beside the rows: 2 if it counts the header and the
                                  trailer.'
                                format: int32
                                maximum: 10000
                                minimum: 0
                                type: integer
                              rowCountField:
                                description: The field that holds the number of rows,
                                  counted from 1.
                                format: int32
                                maximum: 4096
                                minimum: 1
                                type: integer
                              startsWith:
                                description: The text with which the line starts,
                                  such as TRL.
                                maxLength: 64
                                minLength: 1
                                type: string
                              sums:
                                description: The fields that hold the sums of columns.
                                items:
                                  description: StatedSum is a field that must equal
                                    the sum of a column.
                                  properties:
                                    column:
                                      description: The column of the file.
                                      maxLength: 256
                                      minLength: 1
                                      type: string
                                    decimals:
                                      description: 'How many of the field''s last
                                        digits are decimal places, if it has no decimal
                                        mark: 2 for a sum in cents.'
                                      format: int32
                                      maximum: 18
                                      minimum: 0
                                      type: integer
                                    field:
                                      description: The field, counted from 1.
                                      format: int32
                                      maximum: 4096
                                      minimum: 1
                                      type: integer
                                  required:
                                  - column
                                  - field
                                  type: object
                                maxItems: 32
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - startsWith
                            type: object
                        type: object
                      errors:
                        description: 'A JMESPath. Anything found there fails the Run.
                          Default: the usual names, such as error and errors.'
                        maxLength: 1024
                        type: string
                      explode:
                        description: The dotted path of a list in each record. Each
                          of its items gets a row.
                        maxLength: 1024
                        type: string
                      format:
                        description: 'The response''s format. Default: JSON.'
                        enum:
                        - JSON
                        - NDJSON
                        - CSV
                        type: string
                      keyed:
                        description: The records are an object with a row for each
                          key, which goes into the column _key.
                        type: boolean
                      noRecords:
                        description: |-
                          Words by which the API says that there are no records, such as "No records found".
                          A short response that has them, and no list of records, is taken as empty.
                        maxLength: 255
                        type: string
                      records:
                        description: 'A JMESPath, such as data.items, to the records.
                          Default: the whole response.'
                        maxLength: 1024
                        type: string
                    type: object
                required:
                - connectionRef
                type: object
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
              columns:
                description: Types for the columns that should not be inferred, and
                  aliases for columns.
                items:
                  description: ColumnSpec declares a column.
                  properties:
                    aliases:
                      description: Other names under which the source sends this column.
                      items:
                        maxLength: 255
                        type: string
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: atomic
                    format:
                      description: 'How a date or a timestamp is written, in the placeholders''
                        readable form: dd/MM/yyyy.'
                      maxLength: 64
                      type: string
                    name:
                      description: The column's name, in any letter case.
                      maxLength: 255
                      minLength: 1
                      type: string
                    type:
                      description: 'The column''s type. A value that does not fit
                        fails the Run. Default: inferred from the values.'
                      enum:
                      - text
                      - integer
                      - decimal
                      - float
                      - boolean
                      - date
                      - timestamp
                      - timestamptz
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 4096
                type: array
                x-kubernetes-list-type: atomic
              database:
                description: The database to query. Set this, files or api.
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
                  query:
                    description: |-
                      One SELECT, in the database's own SQL. $name is a variable, a parameter or a built-in name such as
                      $yesterday, and is bound as a value.
                    maxLength: 65536
                    minLength: 1
                    type: string
                required:
                - connectionRef
                - query
                type: object
              expect:
                description: Checks that the source is complete. A refresh that does
                  not pass them fails, and leaves the table as it was.
                properties:
                  anyFooter:
                    description: Lets skipFooter drop lines that look like the data,
                      and not like the sender's earlier footers.
                    type: boolean
                  emptyFiles:
                    description: Takes a file of no bytes for one with no rows, and
                      not for a failed upload. It removes the rows that were loaded
                      from it before.
                    type: boolean
                  lastLineBreak:
                    description: 'Whether plain CSV files end in a line break. Default:
                      they must if all of the sender''s have so far.'
                    type: boolean
                  maxShrink:
                    description: |-
                      The largest share of its rows that a Snapshot, or a file that is sent again, may lose, from the smallest size
                      accepted in the last 35 days. Fewer than 100 rows may always go, unless they are all that a Snapshot has.
                      100% accepts any loss. Default: 50%.
                    maxLength: 4
                    pattern: ^(100|[1-9]?[0-9])%$
                    type: string
                  minRows:
                    description: The fewest rows that each file, or each call to an
                      API, must have, before where.
                    format: int64
                    minimum: 0
                    type: integer
                  rules:
                    description: Conditions that every new row must meet.
                    items:
                      description: Rule is a condition on one row.
                      properties:
                        name:
                          description: What a failure calls it.
                          maxLength: 63
                          minLength: 1
                          type: string
                        sql:
                          description: An expression in DuckDB's SQL, such as amount
                            >= 0. A row fails unless it is true, so also where it
                            is null.
                          maxLength: 4096
                          minLength: 1
                          type: string
                      required:
                      - name
                      - sql
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  unique:
                    description: Columns whose values, taken together, a new row may
                      share with no other row of the table. Nulls are equal.
                    items:
                      maxLength: 255
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              failedRunsHistoryLimit:
                description: 'How many failed Runs to keep. Runs from a manifest are
                  never pruned. Default: 10.'
                format: int32
                maximum: 1000
                minimum: 0
                type: integer
              files:
                description: The files to read. Set this, api or database.
                properties:
                  connectionRef:
                    description: A Connection that has files, such as sftp, s3 or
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
                    description: |-
                      A file beside each data file, with its count, sums or checksum. A data file is not ready without it, and is
                      refused if they differ. With only a suffix, it is read as sha256sum and md5sum write it.
                    properties:
                      checksumField:
                        description: The field that holds the data file's MD5, SHA-1,
                          SHA-256 or SHA-512, in hex.
                        format: int32
                        maximum: 4096
                        minimum: 1
                        type: integer
                      delimiter:
                        description: 'The character between fields. Default: the first
                          of tab, |, semicolon and comma that the line has, or else
                          spaces.'
                        maxLength: 4
                        type: string
                      fields:
                        description: Where each field is, in a line that has no separators.
                        items:
                          description: Positions are a part of a line.
                          properties:
                            from:
                              description: The first position, counted from 1.
                              format: int32
                              maximum: 65536
                              minimum: 1
                              type: integer
                            to:
                              description: The last position, which is included.
                              format: int32
                              maximum: 65536
                              minimum: 1
                              type: integer
                          required:
                          - from
                          - to
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      rowCountExtra:
                        description: 'How many lines that number includes beside the
                          rows: 2 if it counts the header and the trailer.'
                        format: int32
                        maximum: 10000
                        minimum: 0
                        type: integer
                      rowCountField:
                        description: The field that holds the number of rows, counted
                          from 1.
                        format: int32
                        maximum: 4096
                        minimum: 1
                        type: integer
                      startsWith:
                        description: 'The text with which the line of the figures
                          starts. Default: the line that names the data file, or else
                          the last.'
                        maxLength: 64
                        type: string
                      suffix:
                        description: What its name adds to the data file's, or has
                          in place of the extensions, such as .ctl or .sha256.
                        maxLength: 64
                        minLength: 1
                        type: string
                      sums:
                        description: The fields that hold the sums of columns.
                        items:
                          description: StatedSum is a field that must equal the sum
                            of a column.
                          properties:
                            column:
                              description: The column of the file.
                              maxLength: 256
                              minLength: 1
                              type: string
                            decimals:
                              description: 'How many of the field''s last digits are
                                decimal places, if it has no decimal mark: 2 for a
                                sum in cents.'
                              format: int32
                              maximum: 18
                              minimum: 0
                              type: integer
                            field:
                              description: The field, counted from 1.
                              format: int32
                              maximum: 4096
                              minimum: 1
                              type: integer
                          required:
                          - column
                          - field
                          type: object
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: atomic
                    required:
                    - suffix
                    type: object
                  csv:
                    description: How CSV files are written, where that cannot be detected.
                    properties:
                      decimal:
                        description: 'The decimal mark. Default: the only one that
                          fits a column''s values.'
                        enum:
                        - .
                        - ','
                        type: string
                      delimiter:
                        description: 'The character between fields. Default: whichever
                          of comma, semicolon, tab and | the first lines show.'
                        maxLength: 4
                        type: string
                      encoding:
                        description: 'The text encoding, such as windows-1252. A byte
                          order mark overrides it. Default: UTF-8.'
                        maxLength: 40
                        type: string
                      header:
                        description: |-
                          Whether the first row names the columns. Without one they are column1, column2 and so on. Default: true,
                          but a first row that looks like data fails the Run.
                        type: boolean
                      nullValues:
                        description: Texts that mean "no value", such as n/a, also
                          in workbooks. An empty field without quotes always does.
                        items:
                          maxLength: 64
                          type: string
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: atomic
                      quotes:
                        description: |-
                          Double reads "" inside quotes as a quote, and Backslash also \". With None a quote is an ordinary character.
                          Default: Double, but quotes that seem to enclose whole rows fail the Run.
                        enum:
                        - Double
                        - Backslash
                        - None
                        type: string
                      skipFooter:
                        description: How many lines to skip at the end of each file.
                        format: int32
                        maximum: 10000
                        minimum: 0
                        type: integer
                      skipRows:
                        description: How many lines to skip at the top of each file.
                        format: int32
                        maximum: 10000
                        minimum: 0
                        type: integer
                      thousands:
                        description: 'The mark between groups of three digits. Default:
                          the only one that fits a column''s values.'
                        enum:
                        - .
                        - ','
                        - ' '
                        - ''''
                        type: string
                      trailer:
                        description: The line that must end each file. The file is
                          refused without it, or if its count or sums differ.
                        properties:
                          fields:
                            description: Where each field is, in a line that has no
                              separators.
                            items:
                              description: Positions are a part of a line.
                              properties:
                                from:
                                  description: The first position, counted from 1.
                                  format: int32
                                  maximum: 65536
                                  minimum: 1
                                  type: integer
                                to:
                                  description: The last position, which is included.
                                  format: int32
                                  maximum: 65536
                                  minimum: 1
                                  type: integer
                              required:
                              - from
                              - to
                              type: object
                            maxItems: 64
                            type: array
                            x-kubernetes-list-type: atomic
                          rowCountExtra:
                            description: 'How many lines that number includes beside
                              the rows: 2 if it counts the header and the trailer.'
                            format: int32
                            maximum: 10000
                            minimum: 0
                            type: integer
                          rowCountField:
                            description: The field that holds the number of rows,
                              counted from 1.
                            format: int32
                            maximum: 4096
                            minimum: 1
                            type: integer
                          startsWith:
                            description: The text with which the line starts, such
                              as TRL.
                            maxLength: 64
                            minLength: 1
                            type: string
                          sums:
                            description: The fields that hold the sums of columns.
                            items:
                              description: StatedSum is a field that must equal the
                                sum of a column.
                              properties:
                                column:
                                  description: The column of the file.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                decimals:
                                  description: 'How many of the field''s last digits
                                    are decimal places, if it has no decimal mark:
                                    2 for a sum in cents.'
                                  format: int32
                                  maximum: 18
                                  minimum: 0
                                  type: integer
                                field:
                                  description: The field, counted from 1.
                                  format: int32
                                  maximum: 4096
                                  minimum: 1
                                  type: integer
                              required:
                              - column
                              - field
                              type: object
                            maxItems: 32
                            type: array
                            x-kubernetes-list-type: atomic
                        required:
                        - startsWith
                        type: object
                    type: object
                  decrypt:
                    description: The key for files whose names end in .pgp, .gpg or
                      .asc. With it, a file that is not encrypted fails the Run.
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
                  dueBy:
                    description: |-
                      A time of day in timeZone, such as "09:30". A scheduled Run waits for its files, and one that has not come by
                      then is trouble while the Run goes on waiting.
                    maxLength: 16
                    type: string
                  fixedWidth:
                    description: Reads every file as fixed-width text. The settings
                      of csv apply too, but for delimiter and quotes.
                    properties:
                      columns:
                        description: The columns, from left to right. Text outside
                          them fails the Run.
                        items:
                          description: FixedWidthColumn is a column of a fixed-width
                            file.
                          properties:
                            decimals:
                              description: 'Says that the values are digits, perhaps
                                with a sign, of which this many are decimal places:
                                with 2, 001250- is -12.50.'
                              format: int32
                              maximum: 18
                              minimum: 0
                              type: integer
                            from:
                              description: The first position, counted from 1.
                              format: int32
                              maximum: 65536
                              minimum: 1
                              type: integer
                            name:
                              description: The column's name. Without one, these positions
                                are passed over.
                              maxLength: 256
                              type: string
                            to:
                              description: The last position, which is included.
                              format: int32
                              maximum: 65536
                              minimum: 1
                              type: integer
                          required:
                          - from
                          - to
                          type: object
                        maxItems: 512
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                      shortLines:
                        description: Accepts lines that end before the last column
                          does, as when the sender drops the spaces at their end.
                        type: boolean
                      unit:
                        description: |-
                          What the positions count. Bytes is for UTF-8. Default: Characters, but lines that seem to be padded to a number
                          of bytes fail the Run.
                        enum:
                        - Characters
                        - Bytes
                        type: string
                    required:
                    - columns
                    type: object
                  folder:
                    description: 'A template for the folder. Default: the Connection''s
                      top.'
                    maxLength: 4096
                    type: string
                  format:
                    description: 'The files'' format, inside any .gz, .zst, .zip,
                      .pgp, .gpg or .asc. Default: by each file''s extension.'
                    enum:
                    - CSV
                    - XLSX
                    - JSON
                    - Parquet
                    - FixedWidth
                    type: string
                  ifInvalid:
                    description: |-
                      When one of the Run's own files is bad, Fail fails the Run, and Skip leaves a gap with its cause and loads the
                      others. A Snapshot cannot skip. Default: Fail.
                    enum:
                    - Fail
                    - Skip
                    type: string
                  markerSuffix:
                    description: Leaves out a file until a marker file exists with
                      this added to its name, such as .done.
                    maxLength: 64
                    type: string
                  minAge:
                    description: Leaves out files that were changed less than this
                      long ago, since they may still be uploading.
                    maxLength: 32
                    type: string
                  missing:
                    description: |-
                      Skip lists the values with no file, and fails only when no value has one. Fail fails if any value has none.
                      Allow succeeds even with no file, and leaves the table as it is. Default: Skip.
                    enum:
                    - Skip
                    - Fail
                    - Allow
                    type: string
                  pattern:
                    description: |-
                      A template for a glob below the folder, with *, ?, [] and **.
                      A wildcard does not match a name that begins with . or ~$.
                    maxLength: 4096
                    minLength: 1
                    type: string
                  verify:
                    description: Refuses a file that lacks a good PGP signature by
                      one of these keys.
                    properties:
                      publicKey:
                        description: The senders' PGP public keys, as gpg --export
                          --armor prints them. A signature by any one is enough.
                        maxLength: 65536
                        minLength: 1
                        type: string
                      signatureSuffix:
                        description: |-
                          What the name of a detached signature adds to its file's, such as .sig. A file is not ready without it.
                          Default: the signature is in the file.
                        maxLength: 64
                        type: string
                    required:
                    - publicKey
                    type: object
                  waitFor:
                    description: How long after its time a Run waits, with no pod,
                      for every value to have its file. Then missing applies.
                    maxLength: 32
                    type: string
                  xlsx:
                    description: Which cells of a workbook to read.
                    properties:
                      header:
                        description: |-
                          Whether a row names the columns. Without one they are column1, column2 and so on. Default: true, but a first
                          row that looks like data fails the Run.
                        type: boolean
                      sheet:
                        description: 'The sheet''s name. Default: the one that holds
                          the table, among those that are not hidden.'
                        maxLength: 124
                        type: string
                      skipFooter:
                        description: How many rows to skip at the end of the sheet.
                        format: int32
                        maximum: 10000
                        minimum: 0
                        type: integer
                      skipRows:
                        description: How many rows to skip at the top of the sheet.
                        format: int32
                        maximum: 10000
                        minimum: 0
                        type: integer
                    type: object
                required:
                - connectionRef
                - pattern
                type: object
              initialLastRefresh:
                description: 'What last_refresh is before the first refresh, written
                  like a range''s bound: 2026-01-01 or today-30.'
                maxLength: 128
                type: string
              journalRetention:
                description: 'How long the journal says what was read and sent. Default:
                  400d.'
                maxLength: 32
                type: string
              keys:
                description: The columns that identify rows, such as [_file] or [_param_day,
                  id]. Append needs them.
                items:
                  maxLength: 255
                  type: string
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              lateFor:
                description: 'How long later Runs make up for a missing value or a
                  delivery that was never made. 0s means not at all. Default: 14d.'
                maxLength: 32
                type: string
              mode:
                description: |-
                  Snapshot rebuilds the table. Append replaces the rows whose key appears again and keeps all others.
                  Default: Snapshot, but a spec with keys or last_refresh must state its mode.
                enum:
                - Snapshot
                - Append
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
              renamedFrom:
                description: The name that this feed had before. It takes over that
                  feed's days and journal, and a Datasource its table.
                maxLength: 253
                type: string
              repeatedKeys:
                description: 'What happens to new rows that share a key. Default:
                  KeepAll from files, and KeepLast from an API or a database.'
                enum:
                - KeepAll
                - KeepLast
                - Fail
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
              rows:
                description: What to do with rows that may not be data, such as totals,
                  where the source leaves that unclear.
                properties:
                  headers:
                    description: 'Rows that repeat the header. Default: they are left
                      out, but in a single column of words one fails the Run.'
                    enum:
                    - Skip
                    - Keep
                    type: string
                  totals:
                    description: |-
                      Totals, subtotals and closing remarks. Default: a labelled last total that adds up is left out, and any other
                      fails the Run.
                    enum:
                    - Skip
                    - Keep
                    type: string
                  units:
                    description: 'A row of words between the header and the numbers
                      or dates, such as their units. Default: it fails the Run.'
                    enum:
                    - Skip
                    - Keep
                    type: string
                type: object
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
              schemaChange:
                description: 'Evolve adds columns and widens types, with a note on
                  the Run. Fail refuses every change. Default: Evolve.'
                enum:
                - Evolve
                - Fail
                type: string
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
              table:
                description: 'Where the table is kept. Default: on the claim daybook-tables,
                  which the controller makes.'
                properties:
                  catalog:
                    description: 'An Iceberg catalog that is told of each commit,
                      so that other engines see it. Default: none.'
                    properties:
                      catalogName:
                        description: 'For the JDBC catalog, which needs it: the catalog_name
                          that its engines are set to.'
                        maxLength: 255
                        type: string
                      connectionRef:
                        description: An http Connection for a REST catalog, or a PostgreSQL
                          database Connection for the JDBC catalog.
                        properties:
                          name:
                            description: The object's name.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                      namespace:
                        description: 'The namespace there, with dots between its levels.
                          Default: the Datasource''s, with _ for each -.'
                        maxLength: 255
                        type: string
                      table:
                        description: 'The table''s name there. Default: renamedFrom
                          or the Datasource''s name, with _ for each - and dot.'
                        maxLength: 255
                        type: string
                      warehouse:
                        description: 'For a REST catalog: the warehouse, where the
                          server asks for one.'
                        maxLength: 255
                        type: string
                    required:
                    - connectionRef
                    type: object
                  connectionRef:
                    description: A Connection that can hold tables, such as s3 or
                      volume. It cannot be changed.
                    properties:
                      name:
                        description: The object's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  path:
                    description: 'The table''s folder. It cannot be changed. Default:
                      <namespace>/<name>.'
                    maxLength: 768
                    type: string
                  retention:
                    description: |-
                      How long a snapshot can still be read after it was replaced. It must be above timeout.
                      Default: 168h, or a day more than a timeout of 168h or longer.
                    maxLength: 32
                    type: string
                type: object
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
              variables:
                description: |-
                  Lists ("branch = MI, RM") and ranges ("day = today-3 .. today step 1d"). The source is read for
                  every combination, and each row carries its values in the columns _param_<name>.
                items:
                  maxLength: 16384
                  type: string
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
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
            type: object
          status:
            default: {}
            description: How the refreshes and the table are doing.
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
              lastRefresh:
                description: The value of last_refresh for the next run.
                format: date-time
                type: string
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
              refreshes:
                description: |-
                  The latest successful refreshes, oldest first, which trigger the Runs of Outputs with afterRefresh.
                  Backfills are not among them.
                items:
                  description: Refresh is one successful Run of a Datasource.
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
                      description: Whether it found no files or records. Such a refresh
                        does not count for Fresh.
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
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
              skippedTimes:
                description: How many scheduled times catchUp has skipped in all.
                format: int64
                type: integer
              table:
                description: The table after the latest refresh.
                properties:
                  catalog:
                    description: Whether the catalog shows that snapshot.
                    properties:
                      entry:
                        description: The table's name in the catalog, and the catalog's
                          Connection.
                        maxLength: 1100
                        type: string
                      failure:
                        description: Why the catalog is behind. It is empty when the
                          catalog shows the table as it is.
                        maxLength: 1024
                        type: string
                    required:
                    - entry
                    type: object
                  location:
                    description: Where the table is.
                    maxLength: 2048
                    type: string
                  rows:
                    description: How many rows the table holds.
                    format: int64
                    type: integer
                  snapshot:
                    description: The id of the Iceberg snapshot.
                    maxLength: 20
                    type: string
                required:
                - rows
                type: object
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
