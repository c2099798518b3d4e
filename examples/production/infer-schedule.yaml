# Predicts when training has published a new champion.
apiVersion: roiergasias.io/v1alpha1
kind: CronWorkflow
metadata:
  name: infer
spec:
  schedule: "*/5 * * * *"
  concurrencyPolicy: Forbid
  changed: ["${{ params.prefix }}/champion.pkl"]
  workflowTemplate:
    uses: infer.yaml
    spec:
      timeout: 2h
      notify: [{events: [Succeeded, Failed], secretName: alerts}]
