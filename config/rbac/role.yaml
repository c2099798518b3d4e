---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: manager-role
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - create
  - delete
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - namespaces
  - persistentvolumeclaims
  - pods/log
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - pods/status
  verbs:
  - patch
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - create
  - delete
  - get
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - kueue.x-k8s.io
  resources:
  - workloads
  verbs:
  - list
- apiGroups:
  - roiergasias.io
  resources:
  - cronworkflows
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - roiergasias.io
  resources:
  - cronworkflows/finalizers
  - stepruns/finalizers
  - workflows/finalizers
  verbs:
  - update
- apiGroups:
  - roiergasias.io
  resources:
  - cronworkflows/status
  - stepruns/status
  - workflows/status
  verbs:
  - patch
- apiGroups:
  - roiergasias.io
  resources:
  - stepruns
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - roiergasias.io
  resources:
  - workflows
  verbs:
  - create
  - delete
  - get
  - list
  - watch
