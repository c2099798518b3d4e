resources:
  - bases/roiergasias.io_cronworkflows.yaml
  - bases/roiergasias.io_stepruns.yaml
  - bases/roiergasias.io_workflows.yaml
