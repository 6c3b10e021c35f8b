# For people. The labels add these rights to the built-in roles view, edit and admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: daybook-viewer
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [daybook.dev]
    resources: [calendars, connections, datasources, outputs, runs]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: daybook-editor
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [daybook.dev]
    resources: [calendars, connections, datasources, outputs, runs]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
# What kubectl daybook needs to show rows and progress. It reaches every pod of the namespace, so it is kept apart
# from daybook-editor. The built-in roles have it already.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: daybook-log-reader
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
