# What hack/bundle feeds to operator-sdk.
resources:
  - bases/roiergasias.clusterserviceversion.yaml
  - ../default
  - ../samples
  - ../scorecard
# Behind a RoleBinding, the operator's rules become the CSV's `permissions`, which OLM grants only
# in the namespaces that the OperatorGroup targets.
patches:
  - target: {kind: ClusterRoleBinding, name: roiergasias-manager-rolebinding}
    options: {allowKindChange: true}
    patch: |
      - {op: replace, path: /kind, value: RoleBinding}
      - {op: add, path: /metadata/namespace, value: roiergasias-system}
