# Apply this in the namespace under test, and give the scorecard --service-account scorecard.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: scorecard
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: scorecard
rules:
  - apiGroups: [roiergasias.io]
    resources: [cronworkflows, workflows]
    verbs: [create, delete, get]
  - apiGroups: [roiergasias.io]
    resources: [stepruns]
    verbs: [list]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list]
  - apiGroups: [""]
    resources: [configmaps, pods]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: scorecard
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: scorecard
subjects:
  - kind: ServiceAccount
    name: scorecard
