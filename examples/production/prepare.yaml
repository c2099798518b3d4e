# The preparation that train.yaml and infer.yaml share.
apiVersion: roiergasias.io/v1alpha1
kind: Workflow
spec:
  params:
    raw: file://dev/raw/
    holdout: "25" # The percentage of rows for testing.
  steps:
    - name: clean
      download: [{url: "${{ params.raw }}", path: raw}]
      inputs: [clean.py]
      run: python clean.py raw rows.csv | tee -a "$ROI_VALUES"
      outputs: [rows.csv]
      cache: true
    - name: split
      inputs: [split.py, rows.csv]
      run: python split.py rows.csv data --holdout ${{ params.holdout }} | tee -a "$ROI_VALUES"
      outputs: [data]
      cache: true
