apiVersion: roiergasias.io/v1alpha1
kind: Workflow
metadata:
  name: sharded
spec:
  image: localhost:5000/library/pytorch:latest
  store: {url: "s3://test/runs", secretName: s3-credentials}
  params:
    epochs: "8"
    pause: "0"
    shards: /tmp/shards # on a cluster, mount a volume that all nodes share, and name it here
  steps:
    - name: train
      replicas: 2
      env:
        EPOCHS: ${{ params.epochs }}
        PAUSE: ${{ params.pause }}
        SHARDS: ${{ params.shards }}/${{ run.name }}
        OPENBLAS_CORETYPE: Haswell # OpenBLAS would choose by the processor, and round differently
      run: torchrun sharded.py
      outputs: [model]
    - name: join
      run: python -m torch.distributed.checkpoint.format_utils dcp_to_torch model model.pt
      outputs: [model.pt]
