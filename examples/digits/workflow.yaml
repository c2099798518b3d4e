apiVersion: roiergasias.io/v1alpha1
kind: Workflow
metadata:
  name: digits
spec:
  image: localhost:5000/library/sklearn:latest
  store: {url: "s3://test/runs", secretName: s3-credentials}
  params:
    data: s3://test/raw/digits.csv
    models: s3://test/models
  steps:
    - name: process
      node: node1
      download: [{url: "${{ params.data }}", path: raw.csv}]
      run: python process.py raw.csv data
      outputs: [data]
    - name: train
      node: node2
      run: python train.py data model.pkl
      outputs: [model.pkl]
    - name: evaluate
      node: node2
      isolate: true
      run: python evaluate.py data model.pkl | tee -a "$ROI_VALUES"
      upload: [{path: model.pkl, url: "${{ params.models }}/${{ run.name }}.pkl"}]
