apiVersion: roiergasias.io/v1alpha1
kind: Workflow
metadata:
  name: infer
spec:
  params:
    prefix: s3://test/production # It holds raw/, champion.pkl and predictions.csv.
    image: localhost:5000/library/sklearn:latest
    store: s3://test/runs
    credentials: s3-credentials
  image: ${{ params.image }}
  store: {url: "${{ params.store }}", secretName: "${{ params.credentials }}"}
  steps:
    - name: prepare
      uses: prepare.yaml
      with: {raw: "${{ params.prefix }}/raw/"}
    - name: predict
      download: [{url: "${{ params.prefix }}/champion.pkl", path: champion.pkl}]
      inputs: [predict.py, rows.csv]
      run: python predict.py rows.csv champion.pkl predictions.csv | tee -a "$ROI_VALUES"
      upload: [{path: predictions.csv, url: "${{ params.prefix }}/predictions.csv"}]
