apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  creationTimestamp: null
  labels:
    app.kubernetes.io/name: roiergasias
    rbac.authorization.k8s.io/aggregate-to-view: "true"
  name: roiergasias-view
rules:
- apiGroups:
  - roiergasias.io
  resources:
  - cronworkflows
  - stepruns
  - workflows
  verbs:
  - get
  - list
  - watch
