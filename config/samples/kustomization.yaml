# These become the bundle's alm-examples.
resources:
  - workflow.yaml
  - cronworkflow.yaml
  - steprun.yaml
