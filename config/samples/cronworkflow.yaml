apiVersion: roiergasias.io/v1alpha1
kind: CronWorkflow
metadata:
  name: nightly
spec:
  schedule: 0 3 * * *
  timeZone: Europe/Athens
  concurrencyPolicy: Forbid
  workflowTemplate:
    spec:
      image: docker.io/library/busybox:1.37
      steps:
        - name: report
          run: echo "This is the run for ${{ run.scheduledTime }}."
