nameReference:
  - group: daybook.dev
    kind: Calendar
    fieldSpecs:
      - {group: daybook.dev, kind: Datasource, path: spec/calendarRef/name}
      - {group: daybook.dev, kind: Output, path: spec/calendarRef/name}
  - group: daybook.dev
    kind: Connection
    fieldSpecs:
      - {group: daybook.dev, kind: Datasource, path: spec/api/connectionRef/name}
      - {group: daybook.dev, kind: Datasource, path: spec/database/connectionRef/name}
      - {group: daybook.dev, kind: Datasource, path: spec/files/connectionRef/name}
      - {group: daybook.dev, kind: Datasource, path: spec/table/catalog/connectionRef/name}
      - {group: daybook.dev, kind: Datasource, path: spec/table/connectionRef/name}
      - {group: daybook.dev, kind: Output, path: spec/database/connectionRef/name}
      - {group: daybook.dev, kind: Output, path: spec/dataset/connectionRef/name}
      - {group: daybook.dev, kind: Output, path: spec/email/connectionRef/name}
      - {group: daybook.dev, kind: Output, path: spec/file/connectionRef/name}
      - {group: daybook.dev, kind: Datasource, path: spec/notify/email/connectionRef/name}
      - {group: daybook.dev, kind: Output, path: spec/notify/email/connectionRef/name}
      - {group: daybook.dev, kind: Datasource, path: spec/notify/webhook/connectionRef/name}
      - {group: daybook.dev, kind: Output, path: spec/notify/webhook/connectionRef/name}
  - group: daybook.dev
    kind: Datasource
    fieldSpecs:
      - {group: daybook.dev, kind: Output, path: spec/from/name}
      - {group: daybook.dev, kind: Run, path: spec/datasourceRef/name}
  - group: daybook.dev
    kind: Output
    fieldSpecs:
      - {group: daybook.dev, kind: Run, path: spec/outputRef/name}
  - version: v1
    kind: Secret
    fieldSpecs:
      - {group: daybook.dev, kind: Connection, path: spec/secretRef/name}
      - {group: daybook.dev, kind: Datasource, path: spec/files/decrypt/secretRef/name}
      - {group: daybook.dev, kind: Output, path: spec/email/encrypt/signWith/secretRef/name}
      - {group: daybook.dev, kind: Output, path: spec/file/encrypt/signWith/secretRef/name}
      - {group: daybook.dev, kind: Datasource, path: spec/worker/imagePullSecrets/name}
      - {group: daybook.dev, kind: Output, path: spec/worker/imagePullSecrets/name}
  - version: v1
    kind: PersistentVolumeClaim
    fieldSpecs:
      - {group: daybook.dev, kind: Connection, path: spec/volume/claimName}
  - version: v1
    kind: ServiceAccount
    fieldSpecs:
      - {group: daybook.dev, kind: Datasource, path: spec/worker/serviceAccountName}
      - {group: daybook.dev, kind: Output, path: spec/worker/serviceAccountName}
  - group: scheduling.k8s.io
    version: v1
    kind: PriorityClass
    fieldSpecs:
      - {group: daybook.dev, kind: Datasource, path: spec/worker/priorityClassName}
      - {group: daybook.dev, kind: Output, path: spec/worker/priorityClassName}
