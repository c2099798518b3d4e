apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  annotations:
    alm-examples: '[]'
    capabilities: Seamless Upgrades
    categories: AI/Machine Learning, Big Data
    certified: "false"
    containerImage: operator:latest
    description: Runs machine-learning pipelines from one short YAML file, the same on a laptop and on Kubernetes.
    operatorframework.io/suggested-namespace: roiergasias-system
    operators.operatorframework.io/internal-objects: '["stepruns.roiergasias.io"]'
    repository: https://github.com/roiergasias/roiergasias
    support: Community
  labels:
    operatorframework.io/arch.amd64: supported
    operatorframework.io/arch.arm64: supported
    operatorframework.io/os.linux: supported
  name: roiergasias.v0.0.0
  namespace: placeholder
spec:
  apiservicedefinitions: {}
  customresourcedefinitions: {}
  description: |
    Roiergasias runs machine-learning pipelines. A workflow is one short YAML file that runs
    unchanged on a laptop and on Kubernetes, where the operator splits it into segments and runs each
    as a ConfigMap and a Job on the node that it asks for. It needs no database, no SDK, and nothing
    installed in your images.

    - Graphs, conditions, approvals, and parameter sweeps that pick their winner
    - Files passed between nodes through S3, GCS, Azure Blob Storage or a volume claim
    - A cache keyed by content, retries, and checkpoints that survive the loss of a node
    - Schedules with CronJob's fields, and queueing through Kueue

    ## A first workflow

    Save this as `hello.yaml`, for a namespace that the operator watches:

    ```yaml
    apiVersion: roiergasias.io/v1alpha1
    kind: Workflow
    metadata:
      name: hello
    spec:
      image: docker.io/library/busybox:1.37
      params:
        name: world
      steps:
        - name: count
          run: echo "letters=$(printf %s "${{ params.name }}" | wc -c)" >> "$ROI_VALUES"
        - name: greet
          isolate: true
          run: echo "Hello, ${{ params.name }}! Your name has ${{ steps.count.letters }} letters."
    ```

    ```
    kubectl apply -f hello.yaml
    kubectl wait --for=condition=Complete --timeout=2m workflow/hello
    kubectl logs -l roiergasias.io/workflow=hello
    ```

    ## Permissions

    The operator works only in the namespaces that its OperatorGroup targets, and reads no Secret.
    Whoever may create a Workflow may in effect create a Job in that namespace. The `edit` and
    `admin` roles may; `view` may only read.

    ## Upgrading and uninstalling

    Runs carry on across an upgrade, and no step is repeated. Nothing has a finalizer, so Workflows
    and namespaces can still be deleted once the operator is gone.
  displayName: Roiergasias
  icon:
  - base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCAxMjggMTI4Ij48cmVjdCB3aWR0aD0iMTI4IiBoZWlnaHQ9IjEyOCIgcng9IjI2IiBmaWxsPSIjMTIzOTViIi8+PHBhdGggZD0iTTI2IDY0YzIwIDAgMTgtMjkgMzgtMjlzMTggMjkgMzggMjljLTIwIDAtMTggMjktMzggMjlTNDYgNjQgMjYgNjR6IiBmaWxsPSJub25lIiBzdHJva2U9IiM3Y2M0ZjIiIHN0cm9rZS13aWR0aD0iNyIgc3Ryb2tlLWxpbmVqb2luPSJyb3VuZCIvPjxnIGZpbGw9IiNmZmYiPjxjaXJjbGUgY3g9IjI2IiBjeT0iNjQiIHI9IjEyIi8+PGNpcmNsZSBjeD0iNjQiIGN5PSIzNSIgcj0iMTIiLz48Y2lyY2xlIGN4PSI2NCIgY3k9IjkzIiByPSIxMiIvPjwvZz48Y2lyY2xlIGN4PSIxMDIiIGN5PSI2NCIgcj0iMTMiIGZpbGw9IiNmZmI3MzkiLz48L3N2Zz4K
    mediatype: image/svg+xml
  install:
    spec:
      deployments: null
    strategy: ""
  installModes:
  - supported: true
    type: OwnNamespace
  - supported: true
    type: SingleNamespace
  - supported: true
    type: MultiNamespace
  - supported: true
    type: AllNamespaces
  keywords:
  - workflow
  - pipeline
  - machine learning
  - mlops
  - batch
  - jobs
  links:
  - name: Source
    url: https://github.com/roiergasias/roiergasias
  - name: Documentation
    url: https://github.com/roiergasias/roiergasias/tree/main/docs
  maturity: alpha
  minKubeVersion: 1.31.0
  provider:
    name: Roiergasias
    url: https://github.com/roiergasias/roiergasias
  version: 0.0.0
