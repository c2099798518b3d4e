apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  creationTimestamp: null
  labels:
    app.kubernetes.io/name: roiergasias
  name: cronworkflows.roiergasias.io
spec:
  group: roiergasias.io
  names:
    categories:
    - roiergasias
    kind: CronWorkflow
    listKind: CronWorkflowList
    plural: cronworkflows
    shortNames:
    - rcw
    singular: cronworkflow
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .spec.timeZone
      name: Timezone
      type: string
    - jsonPath: .status.lastScheduleTime
      name: Last Schedule
      type: date
    - jsonPath: .status.changed.lastLookTime
      name: Last Look
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: CronWorkflow starts Workflows on a schedule, as a CronJob starts
          Jobs.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec says what to run and when. All of it may change; started
              Workflows are not affected.
            properties:
              changed:
                description: |-
                  Changed lists URLs of objects or prefixes, which may use the template's params. At each time, a run
                  starts only if what lies there differs from what the last successful run was started for.
                items:
                  description: Line is a short text, such as a glob or an argument.
                  maxLength: 4096
                  type: string
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              concurrencyPolicy:
                description: |-
                  ConcurrencyPolicy says what happens while an earlier run is active. Allow, the default, starts
                  another; Forbid waits for it; Replace deletes it.
                enum:
                - Allow
                - Forbid
                - Replace
                maxLength: 32
                type: string
              failedJobsHistoryLimit:
                description: FailedJobsHistoryLimit is how many failed or cancelled
                  Workflows are kept. The default is 1.
                format: int32
                maximum: 100000
                minimum: 0
                type: integer
              schedule:
                description: Schedule is in cron format, such as "0 3 * * *" or "@daily".
                maxLength: 1024
                minLength: 1
                type: string
              startingDeadlineSeconds:
                description: StartingDeadlineSeconds is how late a run may still start.
                  The default is no limit.
                format: int64
                maximum: 2147483647
                minimum: 0
                type: integer
              successfulJobsHistoryLimit:
                description: SuccessfulJobsHistoryLimit is how many succeeded Workflows
                  are kept. The default is 3.
                format: int32
                maximum: 100000
                minimum: 0
                type: integer
              suspend:
                description: Suspend keeps new runs from starting.
                type: boolean
              timeZone:
                description: TimeZone is the schedule's zone, such as Europe/Athens.
                  The default is UTC.
                maxLength: 128
                type: string
              workflowTemplate:
                description: WorkflowTemplate is the Workflow to start. Its steps
                  can read run.scheduledTime.
                properties:
                  metadata:
                    description: Metadata holds their labels and annotations.
                    properties:
                      annotations:
                        additionalProperties:
                          description: Text is the content of a param, a variable
                            or a file.
                          maxLength: 1048576
                          type: string
                        description: Annotations go on each Workflow.
                        maxProperties: 256
                        type: object
                      labels:
                        additionalProperties:
                          description: Line is a short text, such as a glob or an
                            argument.
                          maxLength: 4096
                          type: string
                        description: Labels go on each Workflow.
                        maxProperties: 256
                        type: object
                    type: object
                  spec:
                    description: Spec is their spec.
                    properties:
                      approved:
                        description: Approved names the steps with approval that may
                          start. It may change.
                        items:
                          description: StepName is the name of a step.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        maxItems: 1100
                        type: array
                        x-kubernetes-list-type: atomic
                      cancel:
                        description: Cancel terminates the running steps; finally
                          still runs. It may be set, but never unset.
                        type: boolean
                      cancelFinally:
                        description: CancelFinally cancels the run and stops its finally
                          steps too. Unsetting it has no effect.
                        type: boolean
                      entrypoint:
                        description: |-
                          Entrypoint starts the steps through the image's entrypoint, for an image that activates conda there.
                          The workflow's is read when the run starts, and later edits are ignored.
                        type: boolean
                      env:
                        additionalProperties:
                          description: Text is the content of a param, a variable
                            or a file.
                          maxLength: 1048576
                          type: string
                        description: Env holds variables for every script.
                        maxProperties: 256
                        type: object
                      envFrom:
                        description: EnvFrom lists Secrets and ConfigMaps whose keys
                          become variables. A step's list replaces the workflow's.
                        items:
                          description: EnvFromSource is one Secret or ConfigMap whose
                            keys become variables.
                          properties:
                            configMapRef:
                              description: ConfigMapRef names a ConfigMap in the Workflow's
                                namespace.
                              properties:
                                name:
                                  description: Name is the object's name.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                                optional:
                                  description: Optional lets the pod start though
                                    the object does not exist.
                                  type: boolean
                              required:
                              - name
                              type: object
                            prefix:
                              description: Prefix is put before each key.
                              maxLength: 253
                              type: string
                            secretRef:
                              description: SecretRef names a Secret in the Workflow's
                                namespace.
                              properties:
                                name:
                                  description: Name is the object's name.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                                optional:
                                  description: Optional lets the pod start though
                                    the object does not exist.
                                  type: boolean
                              required:
                              - name
                              type: object
                          type: object
                          x-kubernetes-validations:
                          - message: give one of secretRef and configMapRef
                            rule: has(self.secretRef) != has(self.configMapRef)
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: atomic
                      files:
                        additionalProperties:
                          description: Text is the content of a param, a variable
                            or a file.
                          maxLength: 1048576
                          type: string
                        description: 'Files is code, inline by path. A file that starts
                          with #! is executable.'
                        maxProperties: 1000
                        type: object
                      finally:
                        description: Finally lists steps that run last, whatever happened.
                          They can read run.phase, run.failedStep and run.message.
                        items:
                          description: Step is one script, with what it reads and
                            what it passes on.
                          properties:
                            approval:
                              description: Approval makes the step wait until its
                                name is in spec.approved.
                              type: boolean
                            best:
                              description: Best picks one combination. Later steps
                                get only its files, values and axes.
                              properties:
                                max:
                                  description: Max picks the combination that wrote
                                    the greatest number for this value.
                                  maxLength: 63
                                  type: string
                                min:
                                  description: Min picks the combination that wrote
                                    the least number for this value.
                                  maxLength: 63
                                  type: string
                                stopAfter:
                                  description: |-
                                    StopAfter stops poor combinations early. From this write of the value on, a combination is stopped if its
                                    best so far is worse than the median of at least three others' at that write. A cluster needs a store for it.
                                  format: int32
                                  maximum: 1000000
                                  minimum: 1
                                  type: integer
                              type: object
                              x-kubernetes-validations:
                              - message: give one of max and min
                                rule: has(self.max) != has(self.min)
                            cache:
                              description: Cache takes the result from the store when
                                the script and all that it reads are unchanged.
                              type: boolean
                            combinations:
                              description: Combinations lists maps with the same keys.
                                Each key is an axis. All sources of axes are crossed.
                              items:
                                additionalProperties:
                                  description: Line is a short text, such as a glob
                                    or an argument.
                                  maxLength: 4096
                                  type: string
                                description: Combination gives some axes one value
                                  each.
                                maxProperties: 32
                                type: object
                              maxItems: 1000
                              type: array
                              x-kubernetes-list-type: atomic
                            combinationsFrom:
                              description: CombinationsFrom names a value or a param
                                that holds such a list as JSON, such as steps.plan.trials.
                              maxLength: 4096
                              type: string
                            download:
                              description: Download lists objects or prefixes to fetch
                                before the script.
                              items:
                                description: Transfer pairs a place in a bucket with
                                  a place in the workspace.
                                properties:
                                  optional:
                                    description: Optional leaves a download out if
                                      there is nothing at its URL. One that is denied
                                      or unreachable still fails the step.
                                    type: boolean
                                  path:
                                    description: Path is a file or a directory, relative
                                      to the workspace.
                                    maxLength: 4096
                                    minLength: 1
                                    type: string
                                  sha256:
                                    description: SHA256 is the digest that a download
                                      must have, in hexadecimal. Any other fails the
                                      step, and the message shows it.
                                    maxLength: 4096
                                    type: string
                                  url:
                                    description: |-
                                      URL is an object or a prefix: s3://, gs://, azblob:// or file://. A download may also be one file at https:// or http://.
                                      A relative file:// download is local data, which only roiergasias submit can send to a cluster.
                                    maxLength: 4096
                                    minLength: 1
                                    type: string
                                required:
                                - path
                                - url
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            entrypoint:
                              description: |-
                                Entrypoint starts the steps through the image's entrypoint, for an image that activates conda there.
                                The workflow's is read when the run starts, and later edits are ignored.
                              type: boolean
                            env:
                              additionalProperties:
                                description: Text is the content of a param, a variable
                                  or a file.
                                maxLength: 1048576
                                type: string
                              description: Env holds variables for the script, over
                                the workflow's.
                              maxProperties: 256
                              type: object
                            envFrom:
                              description: EnvFrom lists Secrets and ConfigMaps whose
                                keys become variables. A step's list replaces the
                                workflow's.
                              items:
                                description: EnvFromSource is one Secret or ConfigMap
                                  whose keys become variables.
                                properties:
                                  configMapRef:
                                    description: ConfigMapRef names a ConfigMap in
                                      the Workflow's namespace.
                                    properties:
                                      name:
                                        description: Name is the object's name.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                      optional:
                                        description: Optional lets the pod start though
                                          the object does not exist.
                                        type: boolean
                                    required:
                                    - name
                                    type: object
                                  prefix:
                                    description: Prefix is put before each key.
                                    maxLength: 253
                                    type: string
                                  secretRef:
                                    description: SecretRef names a Secret in the Workflow's
                                      namespace.
                                    properties:
                                      name:
                                        description: Name is the object's name.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                      optional:
                                        description: Optional lets the pod start though
                                          the object does not exist.
                                        type: boolean
                                    required:
                                    - name
                                    type: object
                                type: object
                                x-kubernetes-validations:
                                - message: give one of secretRef and configMapRef
                                  rule: has(self.secretRef) != has(self.configMapRef)
                              maxItems: 32
                              type: array
                              x-kubernetes-list-type: atomic
                            exclude:
                              description: Exclude drops each combination that has
                                all the values of one of these maps.
                              items:
                                additionalProperties:
                                  description: Line is a short text, such as a glob
                                    or an argument.
                                  maxLength: 4096
                                  type: string
                                description: Combination gives some axes one value
                                  each.
                                maxProperties: 32
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            idleTimeout:
                              description: |-
                                IdleTimeout fails an attempt whose script writes no output and no value for this long, such as 20m.
                                In a group, it is enough that one rank writes.
                              maxLength: 64
                              type: string
                            image:
                              description: Image is the container image. It needs
                                nothing of Roiergasias installed.
                              maxLength: 1024
                              type: string
                            inputs:
                              description: |-
                                Inputs are globs that narrow the code and the ancestors' outputs that the step starts with.
                                Absent means all of them; [] means none. "!PATTERN" leaves out what it matches.
                              items:
                                description: Line is a short text, such as a glob
                                  or an argument.
                                maxLength: 4096
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            isolate:
                              description: Isolate gives the step a pod of its own.
                              type: boolean
                            jobTemplate:
                              description: |-
                                JobTemplate is a Job template (metadata and spec) that the Job starts from. Its first container
                                runs the steps. Templates and fields merge in this order: the workflow's template, the workflow's
                                fields, the step's template, the step's fields.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            matrix:
                              additionalProperties:
                                description: Axis is the values that one matrix axis
                                  takes.
                                items:
                                  description: Line is a short text, such as a glob
                                    or an argument.
                                  maxLength: 4096
                                  type: string
                                maxItems: 1000
                                type: array
                              description: Matrix runs the step once for each combination
                                of its axes' values.
                              maxProperties: 16
                              type: object
                            matrixFrom:
                              additionalProperties:
                                description: Line is a short text, such as a glob
                                  or an argument.
                                maxLength: 4096
                                type: string
                              description: 'MatrixFrom takes axes from values that
                                hold JSON lists, such as rate: steps.plan.rates.'
                              maxProperties: 16
                              type: object
                            maxFailures:
                              description: |-
                                MaxFailures is how many combinations may fail without failing the step. Later steps get those that succeeded,
                                and there must be one.
                              format: int32
                              maximum: 1000
                              minimum: 0
                              type: integer
                            maxMemory:
                              description: |-
                                MaxMemory lets a step that is killed for memory start again with twice its memory limit, up to this.
                                That does not use up a retry.
                              maxLength: 64
                              x-kubernetes-int-or-string: true
                            name:
                              description: 'Name is unique in the workflow: lower-case
                                letters, digits and hyphens.'
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            needs:
                              description: Needs names the steps that must end first.
                                Absent means the step before; [] means none.
                              items:
                                description: StepName is the name of a step.
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                              maxItems: 1000
                              type: array
                              x-kubernetes-list-type: atomic
                            node:
                              description: Node runs the pod on a node with the label
                                node.roiergasias=NODE.
                              maxLength: 1024
                              type: string
                            origin:
                              description: Origin is written by the roiergasias command
                                when it expands uses. You do not write it.
                              properties:
                                calls:
                                  description: Calls names the steps with uses that
                                    this step came from, the outermost first.
                                  items:
                                    description: StepName is the name of a step.
                                    maxLength: 63
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                    type: string
                                  maxItems: 16
                                  type: array
                                  x-kubernetes-list-type: atomic
                                file:
                                  description: File is the path, in the code, of the
                                    file that declares the step.
                                  maxLength: 4096
                                  type: string
                                references:
                                  additionalProperties:
                                    description: Text is the content of a param, a
                                      variable or a file.
                                    maxLength: 1048576
                                    type: string
                                  description: |-
                                    References says what a reference in run stands for, such as params.rate: ${{ steps.tune.rate }}.
                                    So the script, and with it the cache key, is the same in every workflow that uses the file.
                                  maxProperties: 1000
                                  type: object
                              type: object
                            outputs:
                              description: |-
                                Outputs are globs for the files that later steps get. One that matches nothing fails the step.
                                "!PATTERN" leaves out what it matches. If the step removes a file that they match, later steps do not get it.
                              items:
                                description: Line is a short text, such as a glob
                                  or an argument.
                                maxLength: 4096
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            parallelism:
                              description: Parallelism is the most combinations that
                                run at once. The workflow's parallelism applies too.
                              format: int32
                              maximum: 1000
                              minimum: 1
                              type: integer
                            python:
                              description: Python replaces the workflow's python for
                                this step. "" means none.
                              maxLength: 1024
                              type: string
                            replicas:
                              description: |-
                                Replicas runs the script in this many pods together, as for torchrun: a number from 1 to 256, or a reference.
                                When one of them fails or is disrupted, all stop.
                              maxLength: 256
                              x-kubernetes-int-or-string: true
                            resources:
                              description: Resources are the container's requests
                                and limits. A step's override the workflow's name
                                by name.
                              properties:
                                limits:
                                  additionalProperties:
                                    description: Quantity is an amount of a resource,
                                      such as 2, "500m" or "16Gi".
                                    maxLength: 64
                                    x-kubernetes-int-or-string: true
                                  description: 'Limits are the most that the container
                                    may use, such as memory: 8Gi or nvidia.com/gpu:
                                    1.'
                                  maxProperties: 32
                                  type: object
                                requests:
                                  additionalProperties:
                                    description: Quantity is an amount of a resource,
                                      such as 2, "500m" or "16Gi".
                                    maxLength: 64
                                    x-kubernetes-int-or-string: true
                                  description: Requests are what the container is
                                    guaranteed.
                                  maxProperties: 32
                                  type: object
                              type: object
                            retries:
                              description: Retries is the number of extra attempts
                                after a failure. Eviction and preemption do not use
                                up a retry.
                              format: int32
                              maximum: 100
                              minimum: 0
                              type: integer
                            run:
                              description: Run is the script. A reference such as
                                ${{ params.rate }} always reaches it as text, never
                                as code.
                              maxLength: 524288
                              minLength: 1
                              type: string
                            sample:
                              description: Sample draws combinations at random from
                                ranges.
                              properties:
                                count:
                                  description: Count is the number of draws, from
                                    1 to 1000. A larger count keeps the earlier draws.
                                  maxLength: 256
                                  x-kubernetes-int-or-string: true
                                ranges:
                                  additionalProperties:
                                    description: 'Range is what one axis is drawn
                                      from: the numbers from min to max, or choices.'
                                    properties:
                                      choices:
                                        description: Choices lists the values to draw
                                          from, in place of min and max.
                                        items:
                                          description: Line is a short text, such
                                            as a glob or an argument.
                                          maxLength: 4096
                                          type: string
                                        maxItems: 1000
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      integer:
                                        description: Integer draws whole numbers.
                                        type: boolean
                                      log:
                                        description: Log makes each power of ten as
                                          likely as the next. Min must be above zero.
                                        type: boolean
                                      max:
                                        description: Max is the greatest number that
                                          may be drawn.
                                        maxLength: 256
                                        x-kubernetes-int-or-string: true
                                      min:
                                        description: Min is the least number that
                                          may be drawn.
                                        maxLength: 256
                                        x-kubernetes-int-or-string: true
                                    type: object
                                  description: Ranges says, for each axis, what to
                                    draw from.
                                  maxProperties: 16
                                  type: object
                                seed:
                                  description: Seed is a whole number, 0 by default.
                                    It gives the same draws on every platform and
                                    in every release.
                                  maxLength: 256
                                  x-kubernetes-int-or-string: true
                              required:
                              - count
                              - ranges
                              type: object
                            shell:
                              description: |-
                                Shell is the interpreter and its arguments; the script's path is appended.
                                The default is bash -eo pipefail where there is a bash, else sh -e, with pipefail if sh has it.
                              items:
                                description: Line is a short text, such as a glob
                                  or an argument.
                                maxLength: 4096
                                type: string
                              maxItems: 32
                              type: array
                              x-kubernetes-list-type: atomic
                            timeout:
                              description: Timeout limits the running time of each
                                attempt, such as 90m. Queueing does not count.
                              maxLength: 64
                              type: string
                            upload:
                              description: Upload lists files or directories to publish
                                after the script succeeds.
                              items:
                                description: Transfer pairs a place in a bucket with
                                  a place in the workspace.
                                properties:
                                  optional:
                                    description: Optional leaves a download out if
                                      there is nothing at its URL. One that is denied
                                      or unreachable still fails the step.
                                    type: boolean
                                  path:
                                    description: Path is a file or a directory, relative
                                      to the workspace.
                                    maxLength: 4096
                                    minLength: 1
                                    type: string
                                  sha256:
                                    description: SHA256 is the digest that a download
                                      must have, in hexadecimal. Any other fails the
                                      step, and the message shows it.
                                    maxLength: 4096
                                    type: string
                                  url:
                                    description: |-
                                      URL is an object or a prefix: s3://, gs://, azblob:// or file://. A download may also be one file at https:// or http://.
                                      A relative file:// download is local data, which only roiergasias submit can send to a cluster.
                                    maxLength: 4096
                                    minLength: 1
                                    type: string
                                required:
                                - path
                                - url
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            when:
                              description: When is a CEL condition, such as steps.train.accuracy
                                > 0.95. The step is skipped if it is false.
                              maxLength: 4096
                              type: string
                            workspace:
                              description: |-
                                Workspace puts the workspace on a volume of its own, and not on the node's disk. Each pod gets a new, empty one.
                                The workflow's is read when the run starts, and later edits are ignored.
                              properties:
                                size:
                                  description: Size is the size of the volume, such
                                    as 200Gi. With 0 the workspace stays on the node's
                                    disk.
                                  maxLength: 64
                                  x-kubernetes-int-or-string: true
                                storageClassName:
                                  description: StorageClassName is the class of the
                                    volume. The default is the workflow's, or else
                                    the cluster's.
                                  maxLength: 253
                                  type: string
                              required:
                              - size
                              type: object
                          required:
                          - name
                          - run
                          type: object
                        maxItems: 100
                        type: array
                        x-kubernetes-list-type: atomic
                      handoff:
                        description: |-
                          Handoff says when the next segment may start. JobComplete, the default, waits for the Job, so that
                          its GPU and quota are free. With Early it starts when the runner has stored its results.
                          Ahead also starts its pod while the last one still works, and so holds a node early.
                        enum:
                        - JobComplete
                        - Early
                        - Ahead
                        maxLength: 32
                        type: string
                      image:
                        description: Image is the container image. It needs nothing
                          of Roiergasias installed.
                        maxLength: 1024
                        type: string
                      jobTemplate:
                        description: |-
                          JobTemplate is a Job template (metadata and spec) that the Job starts from. Its first container
                          runs the steps. Templates and fields merge in this order: the workflow's template, the workflow's
                          fields, the step's template, the step's fields.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      node:
                        description: Node runs the pod on a node with the label node.roiergasias=NODE.
                        maxLength: 1024
                        type: string
                      notify:
                        description: |-
                          Notify lists who is sent a message when the run ends or waits for approval.
                          It is read when the run starts, and later edits are ignored.
                        items:
                          description: Receiver is a URL that is told about a run.
                          properties:
                            events:
                              description: 'Events says when it is told: Succeeded,
                                Failed, Cancelled or Approval. The default is all
                                four.'
                              items:
                                description: Event is something that a receiver can
                                  be told.
                                enum:
                                - Succeeded
                                - Failed
                                - Cancelled
                                - Approval
                                maxLength: 32
                                type: string
                              maxItems: 4
                              type: array
                              x-kubernetes-list-type: atomic
                            secretName:
                              description: SecretName names a Secret whose key url
                                holds the URL. A laptop uses $ROI_NOTIFY_URL instead.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - secretName
                          type: object
                        maxItems: 8
                        type: array
                        x-kubernetes-list-type: atomic
                      parallelism:
                        description: Parallelism is the most segments that run at
                          once. The default on a cluster is no limit. It may change.
                        format: int32
                        maximum: 100000
                        minimum: 1
                        type: integer
                      params:
                        additionalProperties:
                          description: Text is the content of a param, a variable
                            or a file.
                          maxLength: 1048576
                          type: string
                        description: Params are strings that steps read as ${{ params.NAME
                          }}.
                        maxProperties: 256
                        type: object
                      python:
                        description: |-
                          Python names the file in the code that lists the steps' Python packages: uv.lock, pyproject.toml or a requirements
                          file. uv installs them before the script. It is read when the run starts, and later edits are ignored.
                        maxLength: 1024
                        type: string
                      rerun:
                        description: Rerun names steps that run even if reuse or the
                          cache has a result for them.
                        items:
                          description: StepName is the name of a step.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        maxItems: 1100
                        type: array
                        x-kubernetes-list-type: atomic
                      rerunCombinations:
                        description: |-
                          RerunCombinations names combinations, such as train[3], that run even if reuse or the cache has a result for them.
                          It is read when the run starts, and later edits are ignored.
                        items:
                          description: Line is a short text, such as a glob or an
                            argument.
                          maxLength: 4096
                          type: string
                        maxItems: 1000
                        type: array
                        x-kubernetes-list-type: atomic
                      resources:
                        description: Resources are the container's requests and limits.
                          A step's override the workflow's name by name.
                        properties:
                          limits:
                            additionalProperties:
                              description: Quantity is an amount of a resource, such
                                as 2, "500m" or "16Gi".
                              maxLength: 64
                              x-kubernetes-int-or-string: true
                            description: 'Limits are the most that the container may
                              use, such as memory: 8Gi or nvidia.com/gpu: 1.'
                            maxProperties: 32
                            type: object
                          requests:
                            additionalProperties:
                              description: Quantity is an amount of a resource, such
                                as 2, "500m" or "16Gi".
                              maxLength: 64
                              x-kubernetes-int-or-string: true
                            description: Requests are what the container is guaranteed.
                            maxProperties: 32
                            type: object
                        type: object
                      resume:
                        description: |-
                          Resume gives each step that runs again its checkpoint from the Workflow in reuse, even if the step or
                          the code has changed. It is read when the run starts, and later edits are ignored.
                        type: boolean
                      reuse:
                        description: Reuse names an earlier Workflow in this namespace
                          whose finished, unchanged steps are not run again.
                        maxLength: 63
                        type: string
                      root:
                        description: |-
                          Root is the directory that holds the code: that of this file, which is the default, or one above it, such as "..".
                          Only the roiergasias command reads it.
                        maxLength: 256
                        type: string
                      source:
                        description: Source is the directory that roiergasias submit
                          shipped. Files override it.
                        properties:
                          configMapName:
                            description: ConfigMapName names a ConfigMap that holds
                              the code as code.tar.gz.
                            maxLength: 253
                            type: string
                          data:
                            description: Data is the digest under which the store
                              holds the local data of relative file:// downloads.
                            maxLength: 256
                            type: string
                          digest:
                            description: Digest identifies the content of all the
                              code.
                            maxLength: 256
                            type: string
                          digestWithoutFile:
                            description: DigestWithoutFile is Digest without the workflow
                              file itself. A retry keeps checkpoints if it is unchanged.
                            maxLength: 256
                            type: string
                          inputs:
                            additionalProperties:
                              description: Line is a short text, such as a glob or
                                an argument.
                              maxLength: 4096
                              type: string
                            description: Inputs holds, for each step with inputs,
                              a digest of the code that they match. reuse compares
                              it.
                            maxProperties: 1100
                            type: object
                          manifest:
                            description: Manifest is the digest under which the store
                              holds the code.
                            maxLength: 256
                            type: string
                          python:
                            additionalProperties:
                              description: Line is a short text, such as a glob or
                                an argument.
                              maxLength: 4096
                              type: string
                            description: Python holds, for each file that a python
                              field names, a digest of it and of all that it includes.
                              reuse compares it.
                            maxProperties: 1101
                            type: object
                          unmatched:
                            additionalProperties:
                              description: Line is a short text, such as a glob or
                                an argument.
                              maxLength: 4096
                              type: string
                            description: Unmatched holds the patterns of inputs that
                              match no code, each with the ignore rule that hid its
                              files, if any.
                            maxProperties: 256
                            type: object
                          warnings:
                            description: Warnings are about the code as a whole. Status
                              shows them on the first step.
                            items:
                              description: Line is a short text, such as a glob or
                                an argument.
                              maxLength: 4096
                              type: string
                            maxItems: 32
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                        x-kubernetes-validations:
                        - message: give at most one of configMapName and manifest
                          rule: '!(has(self.configMapName) && has(self.manifest))'
                      steps:
                        description: Steps run in order, or as their needs say.
                        items:
                          description: Step is one script, with what it reads and
                            what it passes on.
                          properties:
                            approval:
                              description: Approval makes the step wait until its
                                name is in spec.approved.
                              type: boolean
                            best:
                              description: Best picks one combination. Later steps
                                get only its files, values and axes.
                              properties:
                                max:
                                  description: Max picks the combination that wrote
                                    the greatest number for this value.
                                  maxLength: 63
                                  type: string
                                min:
                                  description: Min picks the combination that wrote
                                    the least number for this value.
                                  maxLength: 63
                                  type: string
                                stopAfter:
                                  description: |-
                                    StopAfter stops poor combinations early. From this write of the value on, a combination is stopped if its
                                    best so far is worse than the median of at least three others' at that write. A cluster needs a store for it.
                                  format: int32
                                  maximum: 1000000
                                  minimum: 1
                                  type: integer
                              type: object
                              x-kubernetes-validations:
                              - message: give one of max and min
                                rule: has(self.max) != has(self.min)
                            cache:
                              description: Cache takes the result from the store when
                                the script and all that it reads are unchanged.
                              type: boolean
                            combinations:
                              description: Combinations lists maps with the same keys.
                                Each key is an axis. All sources of axes are crossed.
                              items:
                                additionalProperties:
                                  description: Line is a short text, such as a glob
                                    or an argument.
                                  maxLength: 4096
                                  type: string
                                description: Combination gives some axes one value
                                  each.
                                maxProperties: 32
                                type: object
                              maxItems: 1000
                              type: array
                              x-kubernetes-list-type: atomic
                            combinationsFrom:
                              description: CombinationsFrom names a value or a param
                                that holds such a list as JSON, such as steps.plan.trials.
                              maxLength: 4096
                              type: string
                            download:
                              description: Download lists objects or prefixes to fetch
                                before the script.
                              items:
                                description: Transfer pairs a place in a bucket with
                                  a place in the workspace.
                                properties:
                                  optional:
                                    description: Optional leaves a download out if
                                      there is nothing at its URL. One that is denied
                                      or unreachable still fails the step.
                                    type: boolean
                                  path:
                                    description: Path is a file or a directory, relative
                                      to the workspace.
                                    maxLength: 4096
                                    minLength: 1
                                    type: string
                                  sha256:
                                    description: SHA256 is the digest that a download
                                      must have, in hexadecimal. Any other fails the
                                      step, and the message shows it.
                                    maxLength: 4096
                                    type: string
                                  url:
                                    description: |-
                                      URL is an object or a prefix: s3://, gs://, azblob:// or file://. A download may also be one file at https:// or http://.
                                      A relative file:// download is local data, which only roiergasias submit can send to a cluster.
                                    maxLength: 4096
                                    minLength: 1
                                    type: string
                                required:
                                - path
                                - url
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            entrypoint:
                              description: |-
                                Entrypoint starts the steps through the image's entrypoint, for an image that activates conda there.
                                The workflow's is read when the run starts, and later edits are ignored.
                              type: boolean
                            env:
                              additionalProperties:
                                description: Text is the content of a param, a variable
                                  or a file.
                                maxLength: 1048576
                                type: string
                              description: Env holds variables for the script, over
                                the workflow's.
                              maxProperties: 256
                              type: object
                            envFrom:
                              description: EnvFrom lists Secrets and ConfigMaps whose
                                keys become variables. A step's list replaces the
                                workflow's.
                              items:
                                description: EnvFromSource is one Secret or ConfigMap
                                  whose keys become variables.
                                properties:
                                  configMapRef:
                                    description: ConfigMapRef names a ConfigMap in
                                      the Workflow's namespace.
                                    properties:
                                      name:
                                        description: Name is the object's name.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                      optional:
                                        description: Optional lets the pod start though
                                          the object does not exist.
                                        type: boolean
                                    required:
                                    - name
                                    type: object
                                  prefix:
                                    description: Prefix is put before each key.
                                    maxLength: 253
                                    type: string
                                  secretRef:
                                    description: SecretRef names a Secret in the Workflow's
                                      namespace.
                                    properties:
                                      name:
                                        description: Name is the object's name.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                      optional:
                                        description: Optional lets the pod start though
                                          the object does not exist.
                                        type: boolean
                                    required:
                                    - name
                                    type: object
                                type: object
                                x-kubernetes-validations:
                                - message: give one of secretRef and configMapRef
                                  rule: has(self.secretRef) != has(self.configMapRef)
                              maxItems: 32
                              type: array
                              x-kubernetes-list-type: atomic
                            exclude:
                              description: Exclude drops each combination that has
                                all the values of one of these maps.
                              items:
                                additionalProperties:
                                  description: Line is a short text, such as a glob
                                    or an argument.
                                  maxLength: 4096
                                  type: string
                                description: Combination gives some axes one value
                                  each.
                                maxProperties: 32
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            idleTimeout:
                              description: |-
                                IdleTimeout fails an attempt whose script writes no output and no value for this long, such as 20m.
                                In a group, it is enough that one rank writes.
                              maxLength: 64
                              type: string
                            image:
                              description: Image is the container image. It needs
                                nothing of Roiergasias installed.
                              maxLength: 1024
                              type: string
                            inputs:
                              description: |-
                                Inputs are globs that narrow the code and the ancestors' outputs that the step starts with.
                                Absent means all of them; [] means none. "!PATTERN" leaves out what it matches.
                              items:
                                description: Line is a short text, such as a glob
                                  or an argument.
                                maxLength: 4096
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            isolate:
                              description: Isolate gives the step a pod of its own.
                              type: boolean
                            jobTemplate:
                              description: |-
                                JobTemplate is a Job template (metadata and spec) that the Job starts from. Its first container
                                runs the steps. Templates and fields merge in this order: the workflow's template, the workflow's
                                fields, the step's template, the step's fields.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            matrix:
                              additionalProperties:
                                description: Axis is the values that one matrix axis
                                  takes.
                                items:
                                  description: Line is a short text, such as a glob
                                    or an argument.
                                  maxLength: 4096
                                  type: string
                                maxItems: 1000
                                type: array
                              description: Matrix runs the step once for each combination
                                of its axes' values.
                              maxProperties: 16
                              type: object
                            matrixFrom:
                              additionalProperties:
                                description: Line is a short text, such as a glob
                                  or an argument.
                                maxLength: 4096
                                type: string
                              description: 'MatrixFrom takes axes from values that
                                hold JSON lists, such as rate: steps.plan.rates.'
                              maxProperties: 16
                              type: object
                            maxFailures:
                              description: |-
                                MaxFailures is how many combinations may fail without failing the step. Later steps get those that succeeded,
                                and there must be one.
                              format: int32
                              maximum: 1000
                              minimum: 0
                              type: integer
                            maxMemory:
                              description: |-
                                MaxMemory lets a step that is killed for memory start again with twice its memory limit, up to this.
                                That does not use up a retry.
                              maxLength: 64
                              x-kubernetes-int-or-string: true
                            name:
                              description: 'Name is unique in the workflow: lower-case
                                letters, digits and hyphens.'
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            needs:
                              description: Needs names the steps that must end first.
                                Absent means the step before; [] means none.
                              items:
                                description: StepName is the name of a step.
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                              maxItems: 1000
                              type: array
                              x-kubernetes-list-type: atomic
                            node:
                              description: Node runs the pod on a node with the label
                                node.roiergasias=NODE.
                              maxLength: 1024
                              type: string
                            origin:
                              description: Origin is written by the roiergasias command
                                when it expands uses. You do not write it.
                              properties:
                                calls:
                                  description: Calls names the steps with uses that
                                    this step came from, the outermost first.
                                  items:
                                    description: StepName is the name of a step.
                                    maxLength: 63
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                    type: string
                                  maxItems: 16
                                  type: array
                                  x-kubernetes-list-type: atomic
                                file:
                                  description: File is the path, in the code, of the
                                    file that declares the step.
                                  maxLength: 4096
                                  type: string
                                references:
                                  additionalProperties:
                                    description: Text is the content of a param, a
                                      variable or a file.
                                    maxLength: 1048576
                                    type: string
                                  description: |-
                                    References says what a reference in run stands for, such as params.rate: ${{ steps.tune.rate }}.
                                    So the script, and with it the cache key, is the same in every workflow that uses the file.
                                  maxProperties: 1000
                                  type: object
                              type: object
                            outputs:
                              description: |-
                                Outputs are globs for the files that later steps get. One that matches nothing fails the step.
                                "!PATTERN" leaves out what it matches. If the step removes a file that they match, later steps do not get it.
                              items:
                                description: Line is a short text, such as a glob
                                  or an argument.
                                maxLength: 4096
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            parallelism:
                              description: Parallelism is the most combinations that
                                run at once. The workflow's parallelism applies too.
                              format: int32
                              maximum: 1000
                              minimum: 1
                              type: integer
                            python:
                              description: Python replaces the workflow's python for
                                this step. "" means none.
                              maxLength: 1024
                              type: string
                            replicas:
                              description: |-
                                Replicas runs the script in this many pods together, as for torchrun: a number from 1 to 256, or a reference.
                                When one of them fails or is disrupted, all stop.
                              maxLength: 256
                              x-kubernetes-int-or-string: true
                            resources:
                              description: Resources are the container's requests
                                and limits. A step's override the workflow's name
                                by name.
                              properties:
                                limits:
                                  additionalProperties:
                                    description: Quantity is an amount of a resource,
                                      such as 2, "500m" or "16Gi".
                                    maxLength: 64
                                    x-kubernetes-int-or-string: true
                                  description: 'Limits are the most that the container
                                    may use, such as memory: 8Gi or nvidia.com/gpu:
                                    1.'
                                  maxProperties: 32
                                  type: object
                                requests:
                                  additionalProperties:
                                    description: Quantity is an amount of a resource,
                                      such as 2, "500m" or "16Gi".
                                    maxLength: 64
                                    x-kubernetes-int-or-string: true
                                  description: Requests are what the container is
                                    guaranteed.
                                  maxProperties: 32
                                  type: object
                              type: object
                            retries:
                              description: Retries is the number of extra attempts
                                after a failure. Eviction and preemption do not use
                                up a retry.
                              format: int32
                              maximum: 100
                              minimum: 0
                              type: integer
                            run:
                              description: Run is the script. A reference such as
                                ${{ params.rate }} always reaches it as text, never
                                as code.
                              maxLength: 524288
                              minLength: 1
                              type: string
                            sample:
                              description: Sample draws combinations at random from
                                ranges.
                              properties:
                                count:
                                  description: Count is the number of draws, from
                                    1 to 1000. A larger count keeps the earlier draws.
                                  maxLength: 256
                                  x-kubernetes-int-or-string: true
                                ranges:
                                  additionalProperties:
                                    description: 'Range is what one axis is drawn
                                      from: the numbers from min to max, or choices.'
                                    properties:
                                      choices:
                                        description: Choices lists the values to draw
                                          from, in place of min and max.
                                        items:
                                          description: Line is a short text, such
                                            as a glob or an argument.
                                          maxLength: 4096
                                          type: string
                                        maxItems: 1000
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      integer:
                                        description: Integer draws whole numbers.
                                        type: boolean
                                      log:
                                        description: Log makes each power of ten as
                                          likely as the next. Min must be above zero.
                                        type: boolean
                                      max:
                                        description: Max is the greatest number that
                                          may be drawn.
                                        maxLength: 256
                                        x-kubernetes-int-or-string: true
                                      min:
                                        description: Min is the least number that
                                          may be drawn.
                                        maxLength: 256
                                        x-kubernetes-int-or-string: true
                                    type: object
                                  description: Ranges says, for each axis, what to
                                    draw from.
                                  maxProperties: 16
                                  type: object
                                seed:
                                  description: Seed is a whole number, 0 by default.
                                    It gives the same draws on every platform and
                                    in every release.
                                  maxLength: 256
                                  x-kubernetes-int-or-string: true
                              required:
                              - count
                              - ranges
                              type: object
                            shell:
                              description: |-
                                Shell is the interpreter and its arguments; the script's path is appended.
                                The default is bash -eo pipefail where there is a bash, else sh -e, with pipefail if sh has it.
                              items:
                                description: Line is a short text, such as a glob
                                  or an argument.
                                maxLength: 4096
                                type: string
                              maxItems: 32
                              type: array
                              x-kubernetes-list-type: atomic
                            timeout:
                              description: Timeout limits the running time of each
                                attempt, such as 90m. Queueing does not count.
                              maxLength: 64
                              type: string
                            upload:
                              description: Upload lists files or directories to publish
                                after the script succeeds.
                              items:
                                description: Transfer pairs a place in a bucket with
                                  a place in the workspace.
                                properties:
                                  optional:
                                    description: Optional leaves a download out if
                                      there is nothing at its URL. One that is denied
                                      or unreachable still fails the step.
                                    type: boolean
                                  path:
                                    description: Path is a file or a directory, relative
                                      to the workspace.
                                    maxLength: 4096
                                    minLength: 1
                                    type: string
                                  sha256:
                                    description: SHA256 is the digest that a download
                                      must have, in hexadecimal. Any other fails the
                                      step, and the message shows it.
                                    maxLength: 4096
                                    type: string
                                  url:
                                    description: |-
                                      URL is an object or a prefix: s3://, gs://, azblob:// or file://. A download may also be one file at https:// or http://.
                                      A relative file:// download is local data, which only roiergasias submit can send to a cluster.
                                    maxLength: 4096
                                    minLength: 1
                                    type: string
                                required:
                                - path
                                - url
                                type: object
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            when:
                              description: When is a CEL condition, such as steps.train.accuracy
                                > 0.95. The step is skipped if it is false.
                              maxLength: 4096
                              type: string
                            workspace:
                              description: |-
                                Workspace puts the workspace on a volume of its own, and not on the node's disk. Each pod gets a new, empty one.
                                The workflow's is read when the run starts, and later edits are ignored.
                              properties:
                                size:
                                  description: Size is the size of the volume, such
                                    as 200Gi. With 0 the workspace stays on the node's
                                    disk.
                                  maxLength: 64
                                  x-kubernetes-int-or-string: true
                                storageClassName:
                                  description: StorageClassName is the class of the
                                    volume. The default is the workflow's, or else
                                    the cluster's.
                                  maxLength: 253
                                  type: string
                              required:
                              - size
                              type: object
                          required:
                          - name
                          - run
                          type: object
                        maxItems: 1000
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                      store:
                        description: Store keeps outputs, logs, checkpoints and the
                          cache. Without one, files cannot pass between pods.
                        properties:
                          claimName:
                            description: ClaimName names a PersistentVolumeClaim that
                              every pod of the run can mount.
                            maxLength: 253
                            type: string
                          secretName:
                            description: SecretName names a Secret with the bucket's
                              credentials. Scripts do not get its variables.
                            maxLength: 253
                            type: string
                          url:
                            description: 'URL is a bucket with an optional prefix:
                              s3://, gs:// or azblob://.'
                            maxLength: 2048
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - message: give one of url and claimName
                          rule: has(self.url) != has(self.claimName)
                        - message: secretName goes with url
                          rule: '!has(self.secretName) || has(self.url)'
                      suspend:
                        description: Suspend keeps new segments from starting. It
                          may change.
                        type: boolean
                      timeout:
                        description: Timeout is a deadline for the steps, such as
                          12h, counted from the start of the run.
                        maxLength: 64
                        type: string
                      ttlAfterFinished:
                        description: TTLAfterFinished deletes the Workflow this long
                          after it ends, such as 7d. It may change.
                        maxLength: 64
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration, such as 30m, 12h or 7d
                          rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h|d))+)$')
                      until:
                        description: |-
                          Until names a step. Only it, the steps that it waits for, and finally run; the others are skipped.
                          It is read when the run starts, and later edits are ignored.
                        maxLength: 63
                        type: string
                      workflowYAML:
                        description: WorkflowYAML is a version 0.1 file, in place
                          of steps.
                        properties:
                          name:
                            description: Name is the file's name, without .yaml.
                            maxLength: 248
                            minLength: 1
                            type: string
                          yaml:
                            description: YAML is the file's text.
                            maxLength: 524288
                            type: string
                        required:
                        - name
                        - yaml
                        type: object
                      workspace:
                        description: |-
                          Workspace puts the workspace on a volume of its own, and not on the node's disk. Each pod gets a new, empty one.
                          The workflow's is read when the run starts, and later edits are ignored.
                        properties:
                          size:
                            description: Size is the size of the volume, such as 200Gi.
                              With 0 the workspace stays on the node's disk.
                            maxLength: 64
                            x-kubernetes-int-or-string: true
                          storageClassName:
                            description: StorageClassName is the class of the volume.
                              The default is the workflow's, or else the cluster's.
                            maxLength: 253
                            type: string
                        required:
                        - size
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: give one of steps and workflowYAML
                      rule: has(self.steps) != has(self.workflowYAML)
                required:
                - spec
                type: object
            required:
            - schedule
            - workflowTemplate
            type: object
          status:
            description: Status says what runs and when it last did.
            properties:
              active:
                description: Active lists the Workflows that have not ended, the newest
                  1000 at most.
                items:
                  description: RunReference identifies a run, also after its Workflow
                    is deleted.
                  properties:
                    code:
                      description: 'Code is internal: a digest of its code.'
                      maxLength: 64
                      type: string
                    commit:
                      description: Commit is the git commit of its code.
                      maxLength: 64
                      type: string
                    dirty:
                      description: Dirty says that its code had changes that were
                        not committed.
                      type: boolean
                    name:
                      description: Name is the Workflow's name.
                      maxLength: 63
                      type: string
                    otherCode:
                      description: OtherCode says that its code differs from this
                        run's, apart from the workflow file.
                      type: boolean
                    uid:
                      description: UID is the Workflow's UID, under which the store
                        keeps its results.
                      maxLength: 128
                      type: string
                  required:
                  - name
                  - uid
                  type: object
                maxItems: 1000
                type: array
                x-kubernetes-list-type: atomic
              changed:
                description: Changed says when the URLs in spec.changed were last
                  listed, and what was found.
                properties:
                  alert:
                    description: Alert tells the template's receivers of the last
                      time that looks began to fail.
                    properties:
                      message:
                        description: Message says why it failed.
                        maxLength: 1024
                        type: string
                      notices:
                        description: Notices has an entry for each receiver.
                        items:
                          description: Notice is one message to one receiver.
                          properties:
                            delivery:
                              description: Delivery is Sending, Sent or NotSent. The
                                last two are final.
                              maxLength: 32
                              type: string
                            event:
                              description: Event is what it tells.
                              enum:
                              - Succeeded
                              - Failed
                              - Cancelled
                              - Approval
                              maxLength: 32
                              type: string
                            jobs:
                              description: Jobs counts the Jobs that were created
                                to send it. There is another only if one was deleted.
                              format: int32
                              type: integer
                            message:
                              description: Message says why it has not been sent.
                              maxLength: 1024
                              type: string
                            secretName:
                              description: SecretName names the receiver's Secret.
                                It is empty on a laptop.
                              maxLength: 253
                              type: string
                            step:
                              description: Step is the step that waits for approval.
                              maxLength: 63
                              type: string
                            time:
                              description: Time is when the event happened.
                              format: date-time
                              type: string
                          required:
                          - delivery
                          - event
                          - time
                          type: object
                        maxItems: 8
                        type: array
                        x-kubernetes-list-type: atomic
                      scheduledTime:
                        description: ScheduledTime is the scheduled time of that look.
                        format: date-time
                        type: string
                    required:
                    - message
                    - notices
                    - scheduledTime
                    type: object
                  lastLookTime:
                    description: LastLookTime is when the last look ended.
                    format: date-time
                    type: string
                  lastScheduleTime:
                    description: LastScheduleTime is the scheduled time of that look.
                    format: date-time
                    type: string
                  looking:
                    description: Looking is the current look.
                    properties:
                      ended:
                        description: Ended says that only its pod is left to delete.
                        type: boolean
                      generation:
                        description: Generation is that of the CronWorkflow. After
                          an edit, the look begins again.
                        format: int64
                        type: integer
                      lostPods:
                        description: LostPods counts the pods that ended without an
                          answer.
                        format: int32
                        type: integer
                      pod:
                        description: Pod is the name of the pod that lists them.
                        maxLength: 253
                        type: string
                      scheduledTime:
                        description: ScheduledTime is the time that the look is for.
                        format: date-time
                        type: string
                      startTime:
                        description: StartTime is when the look began.
                        format: date-time
                        type: string
                    required:
                    - generation
                    - pod
                    - scheduledTime
                    - startTime
                    type: object
                  message:
                    description: Message says what the last look found.
                    maxLength: 1024
                    type: string
                  result:
                    description: 'Result is how the last look ended: Changed, Unchanged,
                      Empty or Failed.'
                    maxLength: 32
                    type: string
                  succeeded:
                    description: Succeeded is the data of the latest run that a change
                      started and that succeeded.
                    properties:
                      digest:
                        description: Digest stands for the URLs, and for the names
                          and versions of their objects.
                        maxLength: 128
                        type: string
                      run:
                        description: Run is the Workflow's name. It may have been
                          deleted.
                        maxLength: 253
                        type: string
                      scheduledTime:
                        description: ScheduledTime is the scheduled time of the look.
                        format: date-time
                        type: string
                    required:
                    - digest
                    - run
                    - scheduledTime
                    type: object
                type: object
              conditions:
                description: Conditions holds Ready, which gives the next run's time
                  or says why there is none.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lastScheduleTime:
                description: LastScheduleTime is the scheduled time of the latest
                  Workflow that was started.
                format: date-time
                type: string
              lastSuccessfulTime:
                description: LastSuccessfulTime is when a Workflow last succeeded.
                format: date-time
                type: string
              succeeded:
                description: Succeeded holds the scheduled times whose runs have succeeded,
                  also once those are deleted. backfill skips them.
                properties:
                  forgottenUntil:
                    description: ForgottenUntil is the end of the latest span that
                      was dropped to make room. Nothing is added up to that time.
                    format: date-time
                    type: string
                  spans:
                    description: Spans lists the times, the earliest first. Times
                      that follow each other share a span.
                    items:
                      description: TimeSpan stands for two times, and all the times
                        of a schedule between them.
                      properties:
                        from:
                          description: From is the first time.
                          format: date-time
                          type: string
                        schedule:
                          description: Schedule is the schedule as it was then. A
                            single time may have none.
                          maxLength: 1024
                          type: string
                        timeZone:
                          description: TimeZone is that schedule's zone.
                          maxLength: 128
                          type: string
                        to:
                          description: To is the last time.
                          format: date-time
                          type: string
                      required:
                      - from
                      - to
                      type: object
                    maxItems: 500
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: a CronWorkflow's name has at most 52 characters
          rule: size(self.metadata.name) <= 52
    served: true
    storage: true
    subresources:
      status: {}
status:
  acceptedNames:
    kind: ""
    plural: ""
  conditions: null
  storedVersions: null
