# Whoever may create a Workflow may in effect create a Job, so only roles that can already create Jobs get this.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [roiergasias.io]
    resources: [cronworkflows, workflows]
    verbs: [create, delete, deletecollection, get, list, patch, update, watch]
  - apiGroups: [roiergasias.io]
    resources: [stepruns]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [roiergasias.io]
    resources: [cronworkflows, stepruns, workflows]
    verbs: [get, list, watch]
