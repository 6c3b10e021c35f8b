---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: runs.daybook.dev
spec:
  group: daybook.dev
  names:
    categories:
    - daybook
    kind: Run
    listKind: RunList
    plural: runs
    shortNames:
    - drun
    singular: run
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.number
      name: Number
      type: integer
    - jsonPath: .status.at
      name: At
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.result.rowsWritten
      name: Rows
      type: integer
    - jsonPath: .status.result.missing.count
      name: Missing
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Succeeded")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Succeeded")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Run is one execution of a Datasource or an Output, and its record.
          Deleting it cancels it.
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
            description: What to execute, and for which time.
            properties:
              at:
                description: 'The time that the Run stands for: the "now" of its placeholders.
                  Never in the future. Default: its creation.'
                format: date-time
                type: string
              backfill:
                description: 'Fills in the past: the Run waits behind others, leaves
                  last_refresh alone and triggers no Output.'
                type: boolean
              datasourceRef:
                description: The Datasource to refresh. Set this or outputRef.
                properties:
                  name:
                    description: The object's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              days:
                description: The days that Dismiss marks, or that Repair keeps to,
                  such as 2026-10-15.
                items:
                  maxLength: 10
                  pattern: ^\d{4}-\d{2}-\d{2}$
                  type: string
                maxItems: 400
                type: array
                x-kubernetes-list-type: atomic
              dryRun:
                description: Connects and reports what would be read or written, and
                  changes nothing.
                type: boolean
              force:
                description: |-
                  Reads unchanged files too, accepts files that look truncated or have other columns, rebuilds a damaged Snapshot,
                  and lets a backfill put old rows over newer ones. An Output reads its tables as they are now, and not as they
                  stood at the Run's time.
                type: boolean
              message:
                description: 'For Notify: what to send.'
                properties:
                  ended:
                    description: The days whose trouble has ended, by state.
                    items:
                      description: DayGroup is days that have one state and one cause.
                      properties:
                        cause:
                          description: The cause, without anything that it quotes
                            from the data.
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
                          description: 'Their state. The last group of a full list
                            has none: it holds all the other days.'
                          maxLength: 16
                          type: string
                      required:
                      - days
                      type: object
                    maxItems: 10
                    type: array
                    x-kubernetes-list-type: atomic
                  id:
                    description: The same at each try, so that a receiver can drop
                      a second copy.
                    maxLength: 64
                    type: string
                  started:
                    description: The days whose trouble has started, by cause.
                    items:
                      description: DayGroup is days that have one state and one cause.
                      properties:
                        cause:
                          description: The cause, without anything that it quotes
                            from the data.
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
                          description: 'Their state. The last group of a full list
                            has none: it holds all the other days.'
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
              outputRef:
                description: The Output to deliver. Set this or datasourceRef.
                properties:
                  name:
                    description: The object's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              parameters:
                description: Lines that replace the parent's parameters of the same
                  name, for this run.
                items:
                  maxLength: 4096
                  type: string
                maxItems: 50
                type: array
                x-kubernetes-list-type: atomic
              publicKey:
                description: |-
                  The one-time key to which a dry run encrypts the rows that it shows. kubectl daybook sets it. Without it no
                  row leaves the pod.
                maxLength: 2048
                type: string
              revision:
                description: |-
                  For an Output: which delivery for that time this is, from 1. One that has been made is not made again. Without
                  it, a Run that a person asks for always delivers.
                format: int32
                minimum: 1
                type: integer
              rollbackTo:
                description: 'For Rollback: the table becomes as the last refresh
                  with an at up to this time left it.'
                format: date-time
                type: string
              show:
                description: |-
                  Makes a dry run of a Datasource read its table, for kubectl daybook show. It needs publicKey. Such a Run
                  never becomes the active Run, has no number, and does not contact the source.
                properties:
                  asOf:
                    description: Reads each table as it was before its first refresh
                      with a later at.
                    format: date-time
                    type: string
                  journal:
                    description: Reads the feed's journal, and no table. An Output
                      has one too.
                    properties:
                      firstDay:
                        description: The first day whose entries are wanted, such
                          as 2026-10-15.
                        maxLength: 10
                        pattern: ^\d{4}-\d{2}-\d{2}$
                        type: string
                      lastDay:
                        description: The last such day.
                        maxLength: 10
                        pattern: ^\d{4}-\d{2}-\d{2}$
                        type: string
                      owed:
                        description: Lists the deliveries that an Output owes, in
                          place of entries.
                        type: boolean
                      segment:
                        description: The segment at which to go on.
                        format: int64
                        minimum: 0
                        type: integer
                      skip:
                        description: How many of that segment's entries for those
                          days to skip.
                        format: int64
                        minimum: 0
                        type: integer
                    type: object
                  limit:
                    description: 'How many rows to read at most. Default: all.'
                    format: int64
                    minimum: 1
                    type: integer
                  offset:
                    description: How many rows to skip. It needs the snapshot of each
                      table.
                    format: int64
                    minimum: 0
                    type: integer
                  query:
                    description: 'One read-only SELECT, as in an Output, over the
                      Datasource''s table and those of with. Default: the table as
                      it is stored.'
                    maxLength: 65536
                    type: string
                  snapshot:
                    description: 'The id of the snapshot to read. Default: the current
                      one.'
                    maxLength: 20
                    type: string
                  with:
                    description: The other Datasources whose tables the query reads.
                    items:
                      description: ShownTable is one more table for a query.
                      properties:
                        name:
                          description: The name of its Datasource.
                          maxLength: 253
                          minLength: 1
                          type: string
                        snapshot:
                          description: 'The id of the snapshot to read. Default: the
                            current one.'
                          maxLength: 20
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 99
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                type: object
              task:
                description: |-
                  What the Run does in place of an ordinary refresh or delivery. Sync only brings the feed's days up to date.
                  Repair reads a Datasource's owed values, whatever their age. Dismiss marks days as not coming. Rollback puts a
                  Datasource's table back. Notify sends a message, and only the controller may ask for it.
                enum:
                - Sync
                - Repair
                - Dismiss
                - Rollback
                - Notify
                type: string
              variables:
                description: Lines that replace the Datasource's variables of the
                  same name, for this run.
                items:
                  maxLength: 16384
                  type: string
                maxItems: 10
                type: array
                x-kubernetes-list-type: atomic
            type: object
            x-kubernetes-validations:
            - message: 'a Run''s spec cannot be changed: create another Run'
              rule: self == oldSelf
          status:
            default: {}
            description: How far the Run is, and what it did.
            properties:
              at:
                description: The time that the Run stands for.
                format: date-time
                type: string
              attempts:
                description: How many pods have been started, for all shards together.
                  One that was evicted may be left out.
                format: int32
                type: integer
              completionTime:
                description: When the Run ended.
                format: date-time
                type: string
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
              due:
                description: When its files are due, under files.dueBy.
                properties:
                  overdue:
                    description: What a poll at that time or later did not find. Its
                      days are in trouble while this is set.
                    maxLength: 4096
                    type: string
                  time:
                    description: The time that dueBy gives for this Run.
                    format: date-time
                    type: string
                required:
                - time
                type: object
              job:
                description: The Job that does the work. Its pod's log holds the full
                  report.
                maxLength: 63
                type: string
              looks:
                description: 'How many of its Jobs have ended in a wait: for files
                  under waitFor, or for a server under retryFor.'
                format: int32
                type: integer
              nextLookTime:
                description: When it will try again.
                format: date-time
                type: string
              number:
                description: '1, 2, 3 and so on among its parent''s Runs: the value
                  of {run_id}.'
                format: int64
                type: integer
              observedGeneration:
                default: -1
                description: The generation of the spec that this status describes.
                format: int64
                type: integer
              outage:
                description: The transient errors that it is waiting out under retryFor.
                properties:
                  cause:
                    description: The latest error.
                    maxLength: 4096
                    type: string
                  since:
                    description: When the first of them ended.
                    format: date-time
                    type: string
                required:
                - cause
                - since
                type: object
              parentGeneration:
                description: Its parent's generation when the Job was made.
                format: int64
                type: integer
              phase:
                description: The condition Succeeded in one word.
                enum:
                - Pending
                - Waiting
                - Running
                - Succeeded
                - Failed
                type: string
              result:
                description: What the worker reported.
                properties:
                  backfill:
                    description: 'Whether the refresh was a backfill: marked as one,
                      or standing for a time before the table''s latest.'
                    type: boolean
                  bytesRead:
                    description: How many bytes were read.
                    format: int64
                    type: integer
                  bytesWritten:
                    description: How many bytes went to the destination.
                    format: int64
                    type: integer
                  filesRead:
                    description: How many files were read.
                    format: int64
                    type: integer
                  filesUnchanged:
                    description: How many files were not read again, because the table
                      holds them as they are.
                    format: int64
                    type: integer
                  found:
                    description: What a dry run found, such as the files that each
                      value takes.
                    items:
                      maxLength: 2048
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  journalStore:
                    description: Where an Output's journal is.
                    properties:
                      connection:
                        description: The Connection's name, or none for the claim
                          daybook-tables.
                        type: string
                    type: object
                  lastRefresh:
                    description: The table's last_refresh after a refresh.
                    format: date-time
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
                  notes:
                    description: What was skipped, guessed or changed.
                    items:
                      maxLength: 2048
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  outcome:
                    description: What a successful Run changed.
                    enum:
                    - Committed
                    - UpToDate
                    - NoData
                    - NotReady
                    - Delivered
                    - Skipped
                    - DryRun
                    - Notified
                    type: string
                  page:
                    description: The days that changed, compressed, on their way to
                      the parent's status.book.
                    format: byte
                    maxLength: 2048
                    type: string
                  pagesRead:
                    description: How many requests an API answered. Each page counts
                      as one.
                    format: int64
                    type: integer
                  rowsRead:
                    description: How many rows were read, before where.
                    format: int64
                    type: integer
                  rowsReplaced:
                    description: How many of the table's rows were replaced by new
                      ones.
                    format: int64
                    type: integer
                  rowsWritten:
                    description: How many new rows went into the table, or to the
                      destination.
                    format: int64
                    type: integer
                  snapshotsRead:
                    description: The snapshots that an Output read.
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
                  table:
                    description: The table after a refresh.
                    properties:
                      catalog:
                        description: Whether the catalog shows that snapshot.
                        properties:
                          entry:
                            description: The table's name in the catalog, and the
                              catalog's Connection.
                            maxLength: 1100
                            type: string
                          failure:
                            description: Why the catalog is behind. It is empty when
                              the catalog shows the table as it is.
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
                  written:
                    description: The names that an Output wrote, or in a dry run would
                      write.
                    items:
                      maxLength: 2048
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              startTime:
                description: When the Job was made.
                format: date-time
                type: string
              timeZone:
                description: Its parent's time zone when the Job was made, in which
                  its dates were worked out.
                maxLength: 64
                type: string
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.datasourceRef.name
    - jsonPath: .spec.outputRef.name
    - jsonPath: .status.phase
    served: true
    storage: true
    subresources:
      status: {}
