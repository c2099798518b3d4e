apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  creationTimestamp: null
  labels:
    app.kubernetes.io/name: roiergasias
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
  name: roiergasias-edit
rules:
- apiGroups:
  - roiergasias.io
  resources:
  - cronworkflows
  - workflows
  verbs:
  - create
  - delete
  - deletecollection
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - roiergasias.io
  resources:
  - stepruns
  verbs:
  - get
  - list
  - watch
