apiVersion: roiergasias.io/v1alpha1
kind: Workflow
metadata:
  name: checkpoint
spec:
  image: localhost:5000/library/sklearn:latest
  store: {url: "s3://test/runs", secretName: s3-credentials}
  params:
    epochs: "20"
    pause: "1" # seconds after each epoch, which leave time to interrupt the run
    models: s3://test/models
  steps:
    - name: train
      run: python epochs.py model.pkl --epochs ${{ params.epochs }} --pause ${{ params.pause }}
      outputs: [model.pkl]
      upload: [{path: model.pkl, url: "${{ params.models }}/${{ run.name }}.pkl"}]
