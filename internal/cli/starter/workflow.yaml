# yaml-language-server: $schema=workflow.schema.json
apiVersion: roiergasias.io/v1alpha1
kind: Workflow
metadata:
  name: starter
spec:
  image: busybox:1.37 # For a cluster. On this machine the steps use your own tools.
  # On a cluster, a store keeps outputs and logs, and carries files between pods:
  # store: {url: "s3://my-bucket/runs", secretName: s3-credentials}
  params: # Override one with -p rate=0.05.
    rate: "0.5"
    epochs: "50"
  steps:
    - name: prepare
      inputs: [prepare.sh] # What the step sees. Without inputs: all code and earlier outputs.
      run: sh prepare.sh > data.csv
      outputs: [data.csv] # What it passes on.
    - name: train
      inputs: [train.sh, data.csv]
      run: sh train.sh data.csv model.txt ${{ params.rate }} ${{ params.epochs }}
      outputs: [model.txt]
    - name: report
      run: sh report.sh model.txt ${{ steps.train.loss }}
