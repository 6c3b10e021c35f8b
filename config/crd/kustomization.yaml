apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/daybook.dev_calendars.yaml
  - bases/daybook.dev_connections.yaml
  - bases/daybook.dev_datasources.yaml
  - bases/daybook.dev_outputs.yaml
  - bases/daybook.dev_runs.yaml
