apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  annotations:
    alm-examples: |-
      [
        {
          "apiVersion": "roiergasias.io/v1alpha1",
          "kind": "CronWorkflow",
          "metadata": {
            "name": "nightly"
          },
          "spec": {
            "concurrencyPolicy": "Forbid",
            "schedule": "0 3 * * *",
            "timeZone": "Europe/Athens",
            "workflowTemplate": {
              "spec": {
                "image": "docker.io/library/busybox:1.37",
                "steps": [
                  {
                    "name": "report",
                    "run": "echo \"This is the run for ${{ run.scheduledTime }}.\""
                  }
                ]
              }
            }
          }
        },
        {
          "apiVersion": "roiergasias.io/v1alpha1",
          "kind": "StepRun",
          "metadata": {
            "labels": {
              "roiergasias.io/workflow": "internal"
            },
            "name": "internal"
          },
          "spec": {
            "jobTemplate": {
              "spec": {
                "template": {
                  "spec": {
                    "containers": [
                      {
                        "image": "docker.io/library/busybox:1.37",
                        "name": "main"
                      }
                    ]
                  }
                }
              }
            },
            "segment": 1,
            "steps": [
              "greet"
            ],
            "work": "{\"version\": 1, \"run\": {\"uid\": \"example\", \"name\": \"internal\"}, \"steps\": [{\"name\": \"greet\", \"script\": \"echo hello\"}]}"
          }
        },
        {
          "apiVersion": "roiergasias.io/v1alpha1",
          "kind": "Workflow",
          "metadata": {
            "name": "hello"
          },
          "spec": {
            "image": "docker.io/library/busybox:1.37",
            "params": {
              "name": "world"
            },
            "steps": [
              {
                "name": "count",
                "run": "echo \"letters=$(printf %s \"${{ params.name }}\" | wc -c)\" \u003e\u003e \"$ROI_VALUES\""
              },
              {
                "isolate": true,
                "name": "greet",
                "run": "echo \"Hello, ${{ params.name }}! Your name has ${{ steps.count.letters }} letters.\""
              }
            ]
          }
        }
      ]
    capabilities: Seamless Upgrades
    categories: AI/Machine Learning, Big Data
    certified: "false"
    containerImage: ghcr.io/roiergasias/operator:v0.3.0
    createdAt: "2026-12-31T18:46:42Z"
    olm.skipRange: "<0.3.0"
    description: Runs machine-learning pipelines from one short YAML file, the same
      on a laptop and on Kubernetes.
    operatorframework.io/suggested-namespace: roiergasias-system
    operators.operatorframework.io/builder: operator-sdk-v1.42.0
    operators.operatorframework.io/internal-objects: '["stepruns.roiergasias.io"]'
    operators.operatorframework.io/project_layout: go.kubebuilder.io/v4
    repository: https://github.com/roiergasias/roiergasias
    support: Community
  labels:
    operatorframework.io/arch.amd64: supported
    operatorframework.io/arch.arm64: supported
    operatorframework.io/os.linux: supported
  name: roiergasias.v0.3.0
  namespace: placeholder
spec:
  apiservicedefinitions: {}
  customresourcedefinitions:
    owned:
    - description: CronWorkflow starts Workflows on a schedule, as a CronJob starts
        Jobs.
      displayName: Cron Workflow
      kind: CronWorkflow
      name: cronworkflows.roiergasias.io
      resources:
      - kind: Workflow
        name: ""
        version: v1alpha1
      specDescriptors:
      - description: |-
          Changed lists URLs of objects or prefixes, which may use the template's params. At each time, a run
          starts only if what lies there differs from what the last successful run was started for.
        displayName: Changed
        path: changed
      - description: |-
          ConcurrencyPolicy says what happens while an earlier run is active. Allow, the default, starts
          another; Forbid waits for it; Replace deletes it.
        displayName: Concurrency Policy
        path: concurrencyPolicy
      - description: FailedJobsHistoryLimit is how many failed or cancelled Workflows
          are kept. The default is 1.
        displayName: Failed Jobs History Limit
        path: failedJobsHistoryLimit
      - description: Schedule is in cron format, such as "0 3 * * *" or "@daily".
        displayName: Schedule
        path: schedule
      - description: StartingDeadlineSeconds is how late a run may still start. The
          default is no limit.
        displayName: Starting Deadline Seconds
        path: startingDeadlineSeconds
      - description: SuccessfulJobsHistoryLimit is how many succeeded Workflows are
          kept. The default is 3.
        displayName: Successful Jobs History Limit
        path: successfulJobsHistoryLimit
      - description: Suspend keeps new runs from starting.
        displayName: Suspend
        path: suspend
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: TimeZone is the schedule's zone, such as Europe/Athens. The default
          is UTC.
        displayName: Time Zone
        path: timeZone
      - description: WorkflowTemplate is the Workflow to start. Its steps can read
          run.scheduledTime.
        displayName: Workflow Template
        path: workflowTemplate
      - description: Approved names the steps with approval that may start. It may
          change.
        displayName: Approved
        path: workflowTemplate.spec.approved
      - description: Cancel terminates the running steps; finally still runs. It may
          be set, but never unset.
        displayName: Cancel
        path: workflowTemplate.spec.cancel
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: CancelFinally cancels the run and stops its finally steps too.
          Unsetting it has no effect.
        displayName: Cancel Finally
        path: workflowTemplate.spec.cancelFinally
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: |-
          Entrypoint starts the steps through the image's entrypoint, for an image that activates conda there.
          The workflow's is read when the run starts, and later edits are ignored.
        displayName: Entrypoint
        path: workflowTemplate.spec.entrypoint
      - description: Env holds variables for every script.
        displayName: Env
        path: workflowTemplate.spec.env
      - description: EnvFrom lists Secrets and ConfigMaps whose keys become variables.
          A step's list replaces the workflow's.
        displayName: Env From
        path: workflowTemplate.spec.envFrom
      - description: 'Files is code, inline by path. A file that starts with #! is
          executable.'
        displayName: Files
        path: workflowTemplate.spec.files
      - description: Finally lists steps that run last, whatever happened. They can
          read run.phase, run.failedStep and run.message.
        displayName: Finally
        path: workflowTemplate.spec.finally
      - description: |-
          Entrypoint starts the steps through the image's entrypoint, for an image that activates conda there.
          The workflow's is read when the run starts, and later edits are ignored.
        displayName: Entrypoint
        path: workflowTemplate.spec.finally[0].entrypoint
      - description: EnvFrom lists Secrets and ConfigMaps whose keys become variables.
          A step's list replaces the workflow's.
        displayName: Env From
        path: workflowTemplate.spec.finally[0].envFrom
      - description: Image is the container image. It needs nothing of Roiergasias
          installed.
        displayName: Image
        path: workflowTemplate.spec.finally[0].image
      - description: |-
          JobTemplate is a Job template (metadata and spec) that the Job starts from. Its first container
          runs the steps. Templates and fields merge in this order: the workflow's template, the workflow's
          fields, the step's template, the step's fields.
        displayName: Job Template
        path: workflowTemplate.spec.finally[0].jobTemplate
      - description: Node runs the pod on a node with the label node.roiergasias=NODE.
        displayName: Node
        path: workflowTemplate.spec.finally[0].node
      - description: Resources are the container's requests and limits. A step's override
          the workflow's name by name.
        displayName: Resources
        path: workflowTemplate.spec.finally[0].resources
      - description: |-
          Workspace puts the workspace on a volume of its own, and not on the node's disk. Each pod gets a new, empty one.
          The workflow's is read when the run starts, and later edits are ignored.
        displayName: Workspace
        path: workflowTemplate.spec.finally[0].workspace
      - description: |-
          Handoff says when the next segment may start. JobComplete, the default, waits for the Job, so that
          its GPU and quota are free. With Early it starts when the runner has stored its results.
          Ahead also starts its pod while the last one still works, and so holds a node early.
        displayName: Handoff
        path: workflowTemplate.spec.handoff
      - description: Image is the container image. It needs nothing of Roiergasias
          installed.
        displayName: Image
        path: workflowTemplate.spec.image
      - description: |-
          JobTemplate is a Job template (metadata and spec) that the Job starts from. Its first container
          runs the steps. Templates and fields merge in this order: the workflow's template, the workflow's
          fields, the step's template, the step's fields.
        displayName: Job Template
        path: workflowTemplate.spec.jobTemplate
      - description: Node runs the pod on a node with the label node.roiergasias=NODE.
        displayName: Node
        path: workflowTemplate.spec.node
      - description: |-
          Notify lists who is sent a message when the run ends or waits for approval.
          It is read when the run starts, and later edits are ignored.
        displayName: Notify
        path: workflowTemplate.spec.notify
      - description: Parallelism is the most segments that run at once. The default
          on a cluster is no limit. It may change.
        displayName: Parallelism
        path: workflowTemplate.spec.parallelism
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: Params are strings that steps read as ${{ params.NAME }}.
        displayName: Params
        path: workflowTemplate.spec.params
      - description: |-
          Python names the file in the code that lists the steps' Python packages: uv.lock, pyproject.toml or a requirements
          file. uv installs them before the script. It is read when the run starts, and later edits are ignored.
        displayName: Python
        path: workflowTemplate.spec.python
      - description: Rerun names steps that run even if reuse or the cache has a result
          for them.
        displayName: Rerun
        path: workflowTemplate.spec.rerun
      - description: |-
          RerunCombinations names combinations, such as train[3], that run even if reuse or the cache has a result for them.
          It is read when the run starts, and later edits are ignored.
        displayName: Rerun Combinations
        path: workflowTemplate.spec.rerunCombinations
      - description: Resources are the container's requests and limits. A step's override
          the workflow's name by name.
        displayName: Resources
        path: workflowTemplate.spec.resources
      - description: |-
          Resume gives each step that runs again its checkpoint from the Workflow in reuse, even if the step or
          the code has changed. It is read when the run starts, and later edits are ignored.
        displayName: Resume
        path: workflowTemplate.spec.resume
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Reuse names an earlier Workflow in this namespace whose finished,
          unchanged steps are not run again.
        displayName: Reuse
        path: workflowTemplate.spec.reuse
      - description: |-
          Root is the directory that holds the code: that of this file, which is the default, or one above it, such as "..".
          Only the roiergasias command reads it.
        displayName: Root
        path: workflowTemplate.spec.root
      - description: Source is the directory that roiergasias submit shipped. Files
          override it.
        displayName: Source
        path: workflowTemplate.spec.source
      - description: Steps run in order, or as their needs say.
        displayName: Steps
        path: workflowTemplate.spec.steps
      - description: |-
          Entrypoint starts the steps through the image's entrypoint, for an image that activates conda there.
          The workflow's is read when the run starts, and later edits are ignored.
        displayName: Entrypoint
        path: workflowTemplate.spec.steps[0].entrypoint
      - description: EnvFrom lists Secrets and ConfigMaps whose keys become variables.
          A step's list replaces the workflow's.
        displayName: Env From
        path: workflowTemplate.spec.steps[0].envFrom
      - description: Image is the container image. It needs nothing of Roiergasias
          installed.
        displayName: Image
        path: workflowTemplate.spec.steps[0].image
      - description: |-
          JobTemplate is a Job template (metadata and spec) that the Job starts from. Its first container
          runs the steps. Templates and fields merge in this order: the workflow's template, the workflow's
          fields, the step's template, the step's fields.
        displayName: Job Template
        path: workflowTemplate.spec.steps[0].jobTemplate
      - description: Node runs the pod on a node with the label node.roiergasias=NODE.
        displayName: Node
        path: workflowTemplate.spec.steps[0].node
      - description: Resources are the container's requests and limits. A step's override
          the workflow's name by name.
        displayName: Resources
        path: workflowTemplate.spec.steps[0].resources
      - description: |-
          Workspace puts the workspace on a volume of its own, and not on the node's disk. Each pod gets a new, empty one.
          The workflow's is read when the run starts, and later edits are ignored.
        displayName: Workspace
        path: workflowTemplate.spec.steps[0].workspace
      - description: Store keeps outputs, logs, checkpoints and the cache. Without
          one, files cannot pass between pods.
        displayName: Store
        path: workflowTemplate.spec.store
      - description: Suspend keeps new segments from starting. It may change.
        displayName: Suspend
        path: workflowTemplate.spec.suspend
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Timeout is a deadline for the steps, such as 12h, counted from
          the start of the run.
        displayName: Timeout
        path: workflowTemplate.spec.timeout
      - description: TTLAfterFinished deletes the Workflow this long after it ends,
          such as 7d. It may change.
        displayName: TTL After Finished
        path: workflowTemplate.spec.ttlAfterFinished
      - description: |-
          Until names a step. Only it, the steps that it waits for, and finally run; the others are skipped.
          It is read when the run starts, and later edits are ignored.
        displayName: Until
        path: workflowTemplate.spec.until
      - description: WorkflowYAML is a version 0.1 file, in place of steps.
        displayName: Version 0.1 File
        path: workflowTemplate.spec.workflowYAML
      - description: |-
          Workspace puts the workspace on a volume of its own, and not on the node's disk. Each pod gets a new, empty one.
          The workflow's is read when the run starts, and later edits are ignored.
        displayName: Workspace
        path: workflowTemplate.spec.workspace
      statusDescriptors:
      - description: Active lists the Workflows that have not ended, the newest 1000
          at most.
        displayName: Active
        path: active
      - description: Changed says when the URLs in spec.changed were last listed,
          and what was found.
        displayName: Changed
        path: changed
      - description: Conditions holds Ready, which gives the next run's time or says
          why there is none.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: LastScheduleTime is the scheduled time of the latest Workflow
          that was started.
        displayName: Last Schedule Time
        path: lastScheduleTime
      - description: LastSuccessfulTime is when a Workflow last succeeded.
        displayName: Last Successful Time
        path: lastSuccessfulTime
      version: v1alpha1
    - description: |-
        StepRun is one segment of a Workflow, or one combination of a sweep: a ConfigMap and a Job.
        The operator creates it. Read its status for detail; its spec is internal.
      displayName: Step Run
      kind: StepRun
      name: stepruns.roiergasias.io
      resources:
      - kind: ConfigMap
        name: ""
        version: v1
      - kind: Job
        name: ""
        version: v1
      - kind: Pod
        name: ""
        version: v1
      - kind: Service
        name: ""
        version: v1
      specDescriptors:
      - description: Held says that the segment's turn has not come. Its pod may start,
          and Work is a draft from which it only prepares.
        displayName: Held
        path: held
      - description: Hit is the report of a look that found all the steps in the cache.
          Such a StepRun gets no Job.
        displayName: Hit
        path: hit
      - description: Index is the index of the combination in a sweep.
        displayName: Index
        path: index
      - description: JobTemplate is the Job template with all pod settings merged
          in.
        displayName: Job Template
        path: jobTemplate
      - description: Kept is the result of a combination that is taken over from an
          earlier run. Such a StepRun has no Work and gets no Job.
        displayName: Kept
        path: kept
      - description: Matrix holds the axes of the combination.
        displayName: Matrix
        path: matrix
      - description: Retries is the number of extra attempts after a failure.
        displayName: Retries
        path: retries
      - description: Segment is the number of the segment in the Workflow's plan,
          from 1.
        displayName: Segment
        path: segment
      - description: Settings are what the operator needs to know from the Workflow's
          spec. StepRuns of release 0.2.0 have none.
        displayName: Settings
        path: settings
      - description: Steps names the steps that run, in order.
        displayName: Steps
        path: steps
      - description: 'Stop terminates the segment. It holds the reason: Cancelled
          or Timeout.'
        displayName: Stop
        path: stop
      - description: Work is the runner's instructions, as versioned JSON.
        displayName: Work
        path: work
      - description: WorkflowYAML is the segment as a version 0.1 file, for a template
          that brings its own command.
        displayName: Workflow YAML
        path: workflowYAML
      statusDescriptors:
      - description: Conditions are Complete and Failed, as on a Job.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: Message says the same in a sentence.
        displayName: Message
        path: live.steps[0].message
        x-descriptors:
        - urn:alm:descriptor:text
      - description: |-
          Phase is Pending, Running, Suspended, Succeeded, Failed or Cancelled; a step can also be Skipped.
          The last four are final.
        displayName: Phase
        path: live.steps[0].phase
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase
      - description: Reason says in one word why it waits or how it ended.
        displayName: Reason
        path: live.steps[0].reason
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase:reason
      - description: Message says the same in a sentence.
        displayName: Message
        path: message
        x-descriptors:
        - urn:alm:descriptor:text
      - description: |-
          Phase is Pending, Running, Suspended, Succeeded, Failed or Cancelled; a step can also be Skipped.
          The last four are final.
        displayName: Phase
        path: phase
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase
      - description: Reason says in one word why it waits or how it ended.
        displayName: Reason
        path: reason
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase:reason
      - description: Message says the same in a sentence.
        displayName: Message
        path: steps[0].message
        x-descriptors:
        - urn:alm:descriptor:text
      - description: |-
          Phase is Pending, Running, Suspended, Succeeded, Failed or Cancelled; a step can also be Skipped.
          The last four are final.
        displayName: Phase
        path: steps[0].phase
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase
      - description: Reason says in one word why it waits or how it ended.
        displayName: Reason
        path: steps[0].reason
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase:reason
      version: v1alpha1
    - description: Workflow is one run of a pipeline.
      displayName: Workflow
      kind: Workflow
      name: workflows.roiergasias.io
      resources:
      - kind: ConfigMap
        name: ""
        version: v1
      - kind: Job
        name: ""
        version: v1
      - kind: Pod
        name: ""
        version: v1
      - kind: StepRun
        name: ""
        version: v1alpha1
      specDescriptors:
      - description: Approved names the steps with approval that may start. It may
          change.
        displayName: Approved
        path: approved
      - description: Cancel terminates the running steps; finally still runs. It may
          be set, but never unset.
        displayName: Cancel
        path: cancel
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: CancelFinally cancels the run and stops its finally steps too.
          Unsetting it has no effect.
        displayName: Cancel Finally
        path: cancelFinally
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: |-
          Entrypoint starts the steps through the image's entrypoint, for an image that activates conda there.
          The workflow's is read when the run starts, and later edits are ignored.
        displayName: Entrypoint
        path: entrypoint
      - description: Env holds variables for every script.
        displayName: Env
        path: env
      - description: EnvFrom lists Secrets and ConfigMaps whose keys become variables.
          A step's list replaces the workflow's.
        displayName: Env From
        path: envFrom
      - description: 'Files is code, inline by path. A file that starts with #! is
          executable.'
        displayName: Files
        path: files
      - description: Finally lists steps that run last, whatever happened. They can
          read run.phase, run.failedStep and run.message.
        displayName: Finally
        path: finally
      - description: |-
          Entrypoint starts the steps through the image's entrypoint, for an image that activates conda there.
          The workflow's is read when the run starts, and later edits are ignored.
        displayName: Entrypoint
        path: finally[0].entrypoint
      - description: EnvFrom lists Secrets and ConfigMaps whose keys become variables.
          A step's list replaces the workflow's.
        displayName: Env From
        path: finally[0].envFrom
      - description: Image is the container image. It needs nothing of Roiergasias
          installed.
        displayName: Image
        path: finally[0].image
      - description: |-
          JobTemplate is a Job template (metadata and spec) that the Job starts from. Its first container
          runs the steps. Templates and fields merge in this order: the workflow's template, the workflow's
          fields, the step's template, the step's fields.
        displayName: Job Template
        path: finally[0].jobTemplate
      - description: Node runs the pod on a node with the label node.roiergasias=NODE.
        displayName: Node
        path: finally[0].node
      - description: Resources are the container's requests and limits. A step's override
          the workflow's name by name.
        displayName: Resources
        path: finally[0].resources
      - description: |-
          Workspace puts the workspace on a volume of its own, and not on the node's disk. Each pod gets a new, empty one.
          The workflow's is read when the run starts, and later edits are ignored.
        displayName: Workspace
        path: finally[0].workspace
      - description: |-
          Handoff says when the next segment may start. JobComplete, the default, waits for the Job, so that
          its GPU and quota are free. With Early it starts when the runner has stored its results.
          Ahead also starts its pod while the last one still works, and so holds a node early.
        displayName: Handoff
        path: handoff
      - description: Image is the container image. It needs nothing of Roiergasias
          installed.
        displayName: Image
        path: image
      - description: |-
          JobTemplate is a Job template (metadata and spec) that the Job starts from. Its first container
          runs the steps. Templates and fields merge in this order: the workflow's template, the workflow's
          fields, the step's template, the step's fields.
        displayName: Job Template
        path: jobTemplate
      - description: Node runs the pod on a node with the label node.roiergasias=NODE.
        displayName: Node
        path: node
      - description: |-
          Notify lists who is sent a message when the run ends or waits for approval.
          It is read when the run starts, and later edits are ignored.
        displayName: Notify
        path: notify
      - description: Parallelism is the most segments that run at once. The default
          on a cluster is no limit. It may change.
        displayName: Parallelism
        path: parallelism
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: Params are strings that steps read as ${{ params.NAME }}.
        displayName: Params
        path: params
      - description: |-
          Python names the file in the code that lists the steps' Python packages: uv.lock, pyproject.toml or a requirements
          file. uv installs them before the script. It is read when the run starts, and later edits are ignored.
        displayName: Python
        path: python
      - description: Rerun names steps that run even if reuse or the cache has a result
          for them.
        displayName: Rerun
        path: rerun
      - description: |-
          RerunCombinations names combinations, such as train[3], that run even if reuse or the cache has a result for them.
          It is read when the run starts, and later edits are ignored.
        displayName: Rerun Combinations
        path: rerunCombinations
      - description: Resources are the container's requests and limits. A step's override
          the workflow's name by name.
        displayName: Resources
        path: resources
      - description: |-
          Resume gives each step that runs again its checkpoint from the Workflow in reuse, even if the step or
          the code has changed. It is read when the run starts, and later edits are ignored.
        displayName: Resume
        path: resume
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Reuse names an earlier Workflow in this namespace whose finished,
          unchanged steps are not run again.
        displayName: Reuse
        path: reuse
      - description: |-
          Root is the directory that holds the code: that of this file, which is the default, or one above it, such as "..".
          Only the roiergasias command reads it.
        displayName: Root
        path: root
      - description: Source is the directory that roiergasias submit shipped. Files
          override it.
        displayName: Source
        path: source
      - description: Steps run in order, or as their needs say.
        displayName: Steps
        path: steps
      - description: |-
          Entrypoint starts the steps through the image's entrypoint, for an image that activates conda there.
          The workflow's is read when the run starts, and later edits are ignored.
        displayName: Entrypoint
        path: steps[0].entrypoint
      - description: EnvFrom lists Secrets and ConfigMaps whose keys become variables.
          A step's list replaces the workflow's.
        displayName: Env From
        path: steps[0].envFrom
      - description: Image is the container image. It needs nothing of Roiergasias
          installed.
        displayName: Image
        path: steps[0].image
      - description: |-
          JobTemplate is a Job template (metadata and spec) that the Job starts from. Its first container
          runs the steps. Templates and fields merge in this order: the workflow's template, the workflow's
          fields, the step's template, the step's fields.
        displayName: Job Template
        path: steps[0].jobTemplate
      - description: Node runs the pod on a node with the label node.roiergasias=NODE.
        displayName: Node
        path: steps[0].node
      - description: Resources are the container's requests and limits. A step's override
          the workflow's name by name.
        displayName: Resources
        path: steps[0].resources
      - description: |-
          Workspace puts the workspace on a volume of its own, and not on the node's disk. Each pod gets a new, empty one.
          The workflow's is read when the run starts, and later edits are ignored.
        displayName: Workspace
        path: steps[0].workspace
      - description: Store keeps outputs, logs, checkpoints and the cache. Without
          one, files cannot pass between pods.
        displayName: Store
        path: store
      - description: Suspend keeps new segments from starting. It may change.
        displayName: Suspend
        path: suspend
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Timeout is a deadline for the steps, such as 12h, counted from
          the start of the run.
        displayName: Timeout
        path: timeout
      - description: TTLAfterFinished deletes the Workflow this long after it ends,
          such as 7d. It may change.
        displayName: TTL After Finished
        path: ttlAfterFinished
      - description: |-
          Until names a step. Only it, the steps that it waits for, and finally run; the others are skipped.
          It is read when the run starts, and later edits are ignored.
        displayName: Until
        path: until
      - description: WorkflowYAML is a version 0.1 file, in place of steps.
        displayName: Version 0.1 File
        path: workflowYAML
      - description: |-
          Workspace puts the workspace on a volume of its own, and not on the node's disk. Each pod gets a new, empty one.
          The workflow's is read when the run starts, and later edits are ignored.
        displayName: Workspace
        path: workspace
      statusDescriptors:
      - description: Conditions are Complete and Failed, as on a Job.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: Message says the same in a sentence.
        displayName: Message
        path: message
        x-descriptors:
        - urn:alm:descriptor:text
      - description: |-
          Phase is Pending, Running, Suspended, Succeeded, Failed or Cancelled; a step can also be Skipped.
          The last four are final.
        displayName: Phase
        path: phase
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase
      - description: Progress is the number of steps that succeeded, and of all steps.
        displayName: Progress
        path: progress
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Reason says in one word why it waits or how it ended.
        displayName: Reason
        path: reason
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase:reason
      - description: Steps has one entry for each step, those of finally last.
        displayName: Steps
        path: steps
      - description: Message says the same in a sentence.
        displayName: Message
        path: steps[0].message
        x-descriptors:
        - urn:alm:descriptor:text
      - description: |-
          Phase is Pending, Running, Suspended, Succeeded, Failed or Cancelled; a step can also be Skipped.
          The last four are final.
        displayName: Phase
        path: steps[0].phase
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase
      - description: Reason says in one word why it waits or how it ended.
        displayName: Reason
        path: steps[0].reason
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase:reason
      version: v1alpha1
  description: |
    Roiergasias runs machine-learning pipelines. A workflow is one short YAML file that runs
    unchanged on a laptop and on Kubernetes, where the operator splits it into segments and runs each
    as a ConfigMap and a Job on the node that it asks for. It needs no database, no SDK, and nothing
    installed in your images.

    - Graphs, conditions, approvals, and parameter sweeps that pick their winner
    - Files passed between nodes through S3, GCS, Azure Blob Storage or a volume claim
    - A cache keyed by content, retries, and checkpoints that survive the loss of a node
    - Schedules with CronJob's fields, and queueing through Kueue

    ## A first workflow

    Save this as `hello.yaml`, for a namespace that the operator watches:

    ```yaml
    apiVersion: roiergasias.io/v1alpha1
    kind: Workflow
    metadata:
      name: hello
    spec:
      image: docker.io/library/busybox:1.37
      params:
        name: world
      steps:
        - name: count
          run: echo "letters=$(printf %s "${{ params.name }}" | wc -c)" >> "$ROI_VALUES"
        - name: greet
          isolate: true
          run: echo "Hello, ${{ params.name }}! Your name has ${{ steps.count.letters }} letters."
    ```

    ```
    kubectl apply -f hello.yaml
    kubectl wait --for=condition=Complete --timeout=2m workflow/hello
    kubectl logs -l roiergasias.io/workflow=hello
    ```

    ## Permissions

    The operator works only in the namespaces that its OperatorGroup targets, and reads no Secret.
    Whoever may create a Workflow may in effect create a Job in that namespace. The `edit` and
    `admin` roles may; `view` may only read.

    ## Upgrading and uninstalling

    Runs continue across an upgrade, and no step is repeated. Nothing has a finalizer, so Workflows
    and namespaces can still be deleted once the operator is gone.
  displayName: Roiergasias
  icon:
  - base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCAxMjggMTI4Ij48cmVjdCB3aWR0aD0iMTI4IiBoZWlnaHQ9IjEyOCIgcng9IjI2IiBmaWxsPSIjMTIzOTViIi8+PHBhdGggZD0iTTI2IDY0YzIwIDAgMTgtMjkgMzgtMjlzMTggMjkgMzggMjljLTIwIDAtMTggMjktMzggMjlTNDYgNjQgMjYgNjR6IiBmaWxsPSJub25lIiBzdHJva2U9IiM3Y2M0ZjIiIHN0cm9rZS13aWR0aD0iNyIgc3Ryb2tlLWxpbmVqb2luPSJyb3VuZCIvPjxnIGZpbGw9IiNmZmYiPjxjaXJjbGUgY3g9IjI2IiBjeT0iNjQiIHI9IjEyIi8+PGNpcmNsZSBjeD0iNjQiIGN5PSIzNSIgcj0iMTIiLz48Y2lyY2xlIGN4PSI2NCIgY3k9IjkzIiByPSIxMiIvPjwvZz48Y2lyY2xlIGN4PSIxMDIiIGN5PSI2NCIgcj0iMTMiIGZpbGw9IiNmZmI3MzkiLz48L3N2Zz4K
    mediatype: image/svg+xml
  install:
    spec:
      clusterPermissions:
      - rules:
        - apiGroups:
          - authentication.k8s.io
          resources:
          - tokenreviews
          verbs:
          - create
        - apiGroups:
          - authorization.k8s.io
          resources:
          - subjectaccessreviews
          verbs:
          - create
        serviceAccountName: roiergasias-controller-manager
      deployments:
      - label:
          app.kubernetes.io/name: roiergasias
          app.kubernetes.io/version: 0.3.0
          control-plane: controller-manager
        name: roiergasias-controller-manager
        spec:
          replicas: 1
          selector:
            matchLabels:
              app.kubernetes.io/name: roiergasias
              control-plane: controller-manager
          strategy: {}
          template:
            metadata:
              labels:
                app.kubernetes.io/name: roiergasias
                control-plane: controller-manager
            spec:
              containers:
              - args:
                - --leader-elect
                - --metrics-bind-address=:8443
                command:
                - /manager
                env:
                - name: RELATED_IMAGE_RUNNER
                  value: ghcr.io/roiergasias/runner:v0.3.0
                - name: RELATED_IMAGE_UV
                  value: ghcr.io/astral-sh/uv:0.12.21
                - name: WATCH_NAMESPACE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.annotations['olm.targetNamespaces']
                - name: GOGC
                  value: "50"
                - name: MEMORY_LIMIT
                  valueFrom:
                    resourceFieldRef:
                      divisor: "1"
                      resource: limits.memory
                image: ghcr.io/roiergasias/operator:v0.3.0
                livenessProbe:
                  httpGet:
                    path: /healthz
                    port: health
                  initialDelaySeconds: 15
                  periodSeconds: 20
                  timeoutSeconds: 5
                name: manager
                ports:
                - containerPort: 8443
                  name: metrics
                - containerPort: 8081
                  name: health
                readinessProbe:
                  httpGet:
                    path: /readyz
                    port: health
                  periodSeconds: 2
                  timeoutSeconds: 5
                resources:
                  limits:
                    memory: 512Mi
                  requests:
                    cpu: 50m
                    memory: 128Mi
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities:
                    drop:
                    - ALL
                  readOnlyRootFilesystem: true
                terminationMessagePolicy: FallbackToLogsOnError
              securityContext:
                runAsNonRoot: true
                seccompProfile:
                  type: RuntimeDefault
              serviceAccountName: roiergasias-controller-manager
              terminationGracePeriodSeconds: 10
      permissions:
      - rules:
        - apiGroups:
          - coordination.k8s.io
          resources:
          - leases
          verbs:
          - create
        - apiGroups:
          - coordination.k8s.io
          resourceNames:
          - leader.roiergasias.io
          resources:
          - leases
          verbs:
          - get
          - update
        - apiGroups:
          - ""
          resources:
          - events
          verbs:
          - create
          - patch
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
        serviceAccountName: roiergasias-controller-manager
    strategy: deployment
  installModes:
  - supported: true
    type: OwnNamespace
  - supported: true
    type: SingleNamespace
  - supported: true
    type: MultiNamespace
  - supported: true
    type: AllNamespaces
  keywords:
  - workflow
  - pipeline
  - machine learning
  - mlops
  - batch
  - jobs
  links:
  - name: Source
    url: https://github.com/roiergasias/roiergasias
  - name: Documentation
    url: https://github.com/roiergasias/roiergasias/tree/main/docs
  maturity: alpha
  minKubeVersion: 1.31.0
  provider:
    name: Roiergasias
    url: https://github.com/roiergasias/roiergasias
  relatedImages:
  - image: ghcr.io/roiergasias/operator:v0.3.0
    name: operator
  - image: ghcr.io/roiergasias/runner:v0.3.0
    name: runner
  - image: ghcr.io/astral-sh/uv:0.12.21
    name: uv
  version: 0.3.0
