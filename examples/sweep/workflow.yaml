apiVersion: roiergasias.io/v1alpha1
kind: Workflow
metadata:
  name: sweep
spec:
  image: localhost:5000/library/sklearn:latest
  store: {url: "s3://test/runs", secretName: s3-credentials}
  params:
    threshold: "0.95"
    models: s3://test/models
  steps:
    - name: prepare
      inputs: [prepare.py]
      run: python prepare.py digits.npz
      outputs: [digits.npz]
      cache: true
    - name: train
      matrix: {gamma: ["0.0001", "0.001", "0.01"]}
      inputs: [fit.py, digits.npz]
      run: python fit.py digits.npz model.pkl --gamma ${{ matrix.gamma }} | tee -a "$ROI_VALUES"
      outputs: [model.pkl]
      best: {max: accuracy}
      cache: true
    - name: publish
      when: steps.train.accuracy > params.threshold
      run: echo "gamma ${{ steps.train.gamma }} wins, with accuracy ${{ steps.train.accuracy }}"
      upload: [{path: model.pkl, url: "${{ params.models }}/${{ run.name }}.pkl"}]
