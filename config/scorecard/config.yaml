apiVersion: scorecard.operatorframework.io/v1alpha3
kind: Configuration
metadata:
  name: config
stages:
  - parallel: true
    tests:
      - image: quay.io/operator-framework/scorecard-test:v1.42.0
        entrypoint: [scorecard-test, basic-check-spec]
        labels: {suite: basic, test: basic-check-spec-test}
      - image: quay.io/operator-framework/scorecard-test:v1.42.0
        entrypoint: [scorecard-test, olm-bundle-validation]
        labels: {suite: olm, test: olm-bundle-validation-test}
      - image: quay.io/operator-framework/scorecard-test:v1.42.0
        entrypoint: [scorecard-test, olm-crds-have-validation]
        labels: {suite: olm, test: olm-crds-have-validation-test}
      - image: quay.io/operator-framework/scorecard-test:v1.42.0
        entrypoint: [scorecard-test, olm-crds-have-resources]
        labels: {suite: olm, test: olm-crds-have-resources-test}
      - image: quay.io/operator-framework/scorecard-test:v1.42.0
        entrypoint: [scorecard-test, olm-spec-descriptors]
        labels: {suite: olm, test: olm-spec-descriptors-test}
      - image: quay.io/operator-framework/scorecard-test:v1.42.0
        entrypoint: [scorecard-test, olm-status-descriptors]
        labels: {suite: olm, test: olm-status-descriptors-test}
  # These run Workflows, so they need the operator, and the service account in rbac.yaml.
  - parallel: true
    tests:
      - image: scorecard:latest
        entrypoint: [/scorecard, "--image=docker.io/library/busybox:1.37", splits-in-order]
        labels: {suite: roiergasias, test: splits-in-order}
      - image: scorecard:latest
        entrypoint: [/scorecard, "--image=docker.io/library/busybox:1.37", reports-failure]
        labels: {suite: roiergasias, test: reports-failure}
      - image: scorecard:latest
        entrypoint: [/scorecard, "--image=docker.io/library/busybox:1.37", removes-children]
        labels: {suite: roiergasias, test: removes-children}
      - image: scorecard:latest
        entrypoint: [/scorecard, "--image=docker.io/library/busybox:1.37", runs-on-schedule]
        labels: {suite: roiergasias, test: runs-on-schedule}
      - image: scorecard:latest
        entrypoint: [/scorecard, "--image=docker.io/library/busybox:1.37", runs-a-group]
        labels: {suite: roiergasias, test: runs-a-group}
