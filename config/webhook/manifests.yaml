---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: daybook
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: daybook-webhook
      namespace: daybook-system
      path: /validate
  failurePolicy: Fail
  name: runs.daybook.dev
  objectSelector:
    matchExpressions:
    - key: daybook.dev/trigger
      operator: NotIn
      values:
      - schedule
      - request
      - refresh
      - book
  rules:
  - apiGroups:
    - daybook.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    resources:
    - runs
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: daybook-webhook
      namespace: daybook-system
      path: /validate
  failurePolicy: Fail
  name: specs.daybook.dev
  rules:
  - apiGroups:
    - daybook.dev
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - calendars
    - connections
    - datasources
    - outputs
  sideEffects: None
