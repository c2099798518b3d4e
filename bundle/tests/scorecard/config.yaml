apiVersion: scorecard.operatorframework.io/v1alpha3
kind: Configuration
metadata:
  name: config
stages:
- parallel: true
  tests:
  - entrypoint:
    - scorecard-test
    - basic-check-spec
    image: quay.io/operator-framework/scorecard-test:v1.42.0
    labels:
      suite: basic
      test: basic-check-spec-test
    storage:
      spec:
        mountPath: {}
  - entrypoint:
    - scorecard-test
    - olm-bundle-validation
    image: quay.io/operator-framework/scorecard-test:v1.42.0
    labels:
      suite: olm
      test: olm-bundle-validation-test
    storage:
      spec:
        mountPath: {}
  - entrypoint:
    - scorecard-test
    - olm-crds-have-validation
    image: quay.io/operator-framework/scorecard-test:v1.42.0
    labels:
      suite: olm
      test: olm-crds-have-validation-test
    storage:
      spec:
        mountPath: {}
  - entrypoint:
    - scorecard-test
    - olm-crds-have-resources
    image: quay.io/operator-framework/scorecard-test:v1.42.0
    labels:
      suite: olm
      test: olm-crds-have-resources-test
    storage:
      spec:
        mountPath: {}
  - entrypoint:
    - scorecard-test
    - olm-spec-descriptors
    image: quay.io/operator-framework/scorecard-test:v1.42.0
    labels:
      suite: olm
      test: olm-spec-descriptors-test
    storage:
      spec:
        mountPath: {}
  - entrypoint:
    - scorecard-test
    - olm-status-descriptors
    image: quay.io/operator-framework/scorecard-test:v1.42.0
    labels:
      suite: olm
      test: olm-status-descriptors-test
    storage:
      spec:
        mountPath: {}
- parallel: true
  tests:
  - entrypoint:
    - /scorecard
    - --image=docker.io/library/busybox:1.37
    - splits-in-order
    image: ghcr.io/roiergasias/scorecard:v0.3.0
    labels:
      suite: roiergasias
      test: splits-in-order
    storage:
      spec:
        mountPath: {}
  - entrypoint:
    - /scorecard
    - --image=docker.io/library/busybox:1.37
    - reports-failure
    image: ghcr.io/roiergasias/scorecard:v0.3.0
    labels:
      suite: roiergasias
      test: reports-failure
    storage:
      spec:
        mountPath: {}
  - entrypoint:
    - /scorecard
    - --image=docker.io/library/busybox:1.37
    - removes-children
    image: ghcr.io/roiergasias/scorecard:v0.3.0
    labels:
      suite: roiergasias
      test: removes-children
    storage:
      spec:
        mountPath: {}
  - entrypoint:
    - /scorecard
    - --image=docker.io/library/busybox:1.37
    - runs-on-schedule
    image: ghcr.io/roiergasias/scorecard:v0.3.0
    labels:
      suite: roiergasias
      test: runs-on-schedule
    storage:
      spec:
        mountPath: {}
  - entrypoint:
    - /scorecard
    - --image=docker.io/library/busybox:1.37
    - runs-a-group
    image: ghcr.io/roiergasias/scorecard:v0.3.0
    labels:
      suite: roiergasias
      test: runs-a-group
    storage:
      spec:
        mountPath: {}
storage:
  spec:
    mountPath: {}
