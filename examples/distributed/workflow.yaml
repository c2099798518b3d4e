apiVersion: roiergasias.io/v1alpha1
kind: Workflow
metadata:
  name: distributed
spec:
  image: localhost:5000/library/pytorch:latest
  store: {url: "s3://test/runs", secretName: s3-credentials}
  params:
    ranks: "2"
    epochs: "30"
    pause: "0" # seconds after each epoch, which leave time to interrupt the run
  steps:
    - name: train
      replicas: ${{ params.ranks }}
      idleTimeout: 5m
      env:
        EPOCHS: ${{ params.epochs }}
        PAUSE: ${{ params.pause }}
        OPENBLAS_CORETYPE: Haswell # OpenBLAS would choose by the processor, and round differently
      run: torchrun train.py
      outputs: [model.pt]
