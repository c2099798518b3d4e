apiVersion: roiergasias.io/v1alpha1
kind: Workflow
metadata:
  name: train
spec:
  params:
    prefix: s3://test/production # It holds raw/, champion.pkl and predictions.csv.
    image: localhost:5000/library/sklearn:latest
    store: s3://test/runs
    credentials: s3-credentials
    trees: "50"
  image: ${{ params.image }}
  store: {url: "${{ params.store }}", secretName: "${{ params.credentials }}"}
  steps:
    - name: prepare
      uses: prepare.yaml
      with: {raw: "${{ params.prefix }}/raw/"}
    - name: fit
      inputs: [fit.py, data]
      run: python fit.py data/train.csv model.pkl --trees ${{ params.trees }}
      outputs: [model.pkl]
      cache: true
    - name: compare
      download: [{url: "${{ params.prefix }}/champion.pkl", path: champion.pkl, optional: true}]
      inputs: [compare.py, data, model.pkl]
      run: python compare.py data/test.csv model.pkl champion.pkl | tee -a "$ROI_VALUES"
    - name: publish
      when: steps.compare.accuracy > steps.compare.champion
      inputs: [model.pkl]
      run: echo "the new champion scores ${{ steps.compare.accuracy }} on ${{ steps.prepare.test }} rows"
      upload: [{path: model.pkl, url: "${{ params.prefix }}/champion.pkl"}]
