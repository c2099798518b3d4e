# The operator makes StepRuns, and their spec is internal. OperatorHub asks for an example of each kind.
apiVersion: roiergasias.io/v1alpha1
kind: StepRun
metadata:
  name: internal
  labels:
    roiergasias.io/workflow: internal
spec:
  segment: 1
  steps: [greet]
  work: '{"version": 1, "run": {"uid": "example", "name": "internal"}, "steps": [{"name": "greet", "script": "echo hello"}]}'
  jobTemplate:
    spec:
      template:
        spec:
          containers:
            - name: main
              image: docker.io/library/busybox:1.37
