# The operator without OLM, watching every namespace. hack/render fills in the images.
namespace: roiergasias-system
namePrefix: roiergasias-
labels:
  - pairs:
      app.kubernetes.io/name: roiergasias
resources:
  - namespace.yaml
  - ../crd
  - ../rbac
  - ../manager
