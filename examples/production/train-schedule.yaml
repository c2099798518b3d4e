# Trains when there is new data.
apiVersion: roiergasias.io/v1alpha1
kind: CronWorkflow
metadata:
  name: train
spec:
  schedule: "*/5 * * * *"
  concurrencyPolicy: Forbid
  changed: ["${{ params.prefix }}/raw/"]
  workflowTemplate:
    uses: train.yaml
    spec:
      timeout: 2h
      notify: [{events: [Failed, Approval], secretName: alerts}]
