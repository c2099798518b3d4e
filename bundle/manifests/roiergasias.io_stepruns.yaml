apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  creationTimestamp: null
  labels:
    app.kubernetes.io/name: roiergasias
  name: stepruns.roiergasias.io
spec:
  group: roiergasias.io
  names:
    categories:
    - roiergasias
    kind: StepRun
    listKind: StepRunList
    plural: stepruns
    shortNames:
    - rsr
    singular: steprun
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.node
      name: Node
      type: string
    - jsonPath: .status.reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      type: string
    - jsonPath: .spec.steps
      name: Steps
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          StepRun is one segment of a Workflow, or one combination of a sweep: a ConfigMap and a Job.
          The operator creates it. Read its status for detail; its spec is internal.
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
            description: Spec is internal.
            properties:
              held:
                description: Held says that the segment's turn has not come. Its pod
                  may start, and Work is a draft from which it only prepares.
                type: boolean
              hit:
                description: Hit is the report of a look that found all the steps
                  in the cache. Such a StepRun gets no Job.
                maxLength: 4096
                type: string
              index:
                description: Index is the index of the combination in a sweep.
                format: int32
                maximum: 100000
                minimum: 0
                type: integer
              jobTemplate:
                description: JobTemplate is the Job template with all pod settings
                  merged in.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              kept:
                description: Kept is the result of a combination that is taken over
                  from an earlier run. Such a StepRun has no Work and gets no Job.
                properties:
                  from:
                    description: From is the run that made it.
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
                  result:
                    description: Result becomes the StepRun's status.
                    properties:
                      completionTime:
                        description: CompletionTime is when it reached a final phase.
                        format: date-time
                        type: string
                      exitCode:
                        description: ExitCode is the exit status of a script that
                          failed.
                        format: int32
                        type: integer
                      failedRank:
                        description: FailedRank is the rank of a group that failed
                          first. The message, the exit code and the last lines are
                          its own.
                        format: int32
                        type: integer
                      lastLines:
                        description: LastLines is the end of a failed step's output.
                        maxLength: 4096
                        type: string
                      lists:
                        description: Lists describes the values that combinationsFrom
                          reads and that are too large to show.
                        items:
                          description: ListSummary describes a value that combinationsFrom
                            reads, and that is too large for a status. The store has
                            the value.
                          properties:
                            axes:
                              description: Axes names their axes.
                              items:
                                description: Line is a short text, such as a glob
                                  or an argument.
                                maxLength: 4096
                                type: string
                              maxItems: 16
                              type: array
                              x-kubernetes-list-type: atomic
                            length:
                              description: Length is the number of its combinations.
                              format: int32
                              type: integer
                            name:
                              description: Name is the name of the value.
                              maxLength: 63
                              type: string
                            problem:
                              description: Problem says why the value is not a list
                                of combinations.
                              maxLength: 1024
                              type: string
                          required:
                          - name
                          type: object
                        maxItems: 128
                        type: array
                        x-kubernetes-list-type: atomic
                      message:
                        description: Message says the same in a sentence.
                        maxLength: 4096
                        type: string
                      name:
                        description: Name is the step's name.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      phase:
                        description: |-
                          Phase is Pending, Running, Suspended, Succeeded, Failed or Cancelled; a step can also be Skipped.
                          The last four are final.
                        maxLength: 32
                        type: string
                      reason:
                        description: Reason says in one word why it waits or how it
                          ended.
                        maxLength: 128
                        type: string
                      startTime:
                        description: StartTime is when it started.
                        format: date-time
                        type: string
                      usage:
                        description: Usage is the memory, CPU and GPU that its script
                          used. A cached step has none.
                        properties:
                          cpuSeconds:
                            description: CPUSeconds is the time on all cores together,
                              rounded to whole seconds.
                            format: int64
                            type: integer
                          gpuPeakMemory:
                            description: GPUPeakMemory is the most bytes that were
                              in use on any one GPU. It needs nvidia-smi.
                            format: int64
                            type: integer
                          gpuPercent:
                            description: GPUPercent is the mean use of the step's
                              GPUs, from 0 to 100. It needs nvidia-smi.
                            format: int32
                            type: integer
                          peakMemory:
                            description: |-
                              PeakMemory is the most bytes that were in memory at once. Shared pages count once.
                              It is absent for a script that was too small and too brief to measure.
                            format: int64
                            type: integer
                        type: object
                      values:
                        additionalProperties:
                          description: Line is a short text, such as a glob or an
                            argument.
                          maxLength: 4096
                          type: string
                        description: Values are what the step wrote to $ROI_VALUES,
                          as many as fit. No value is ever truncated.
                        maxProperties: 1024
                        type: object
                      valuesOmitted:
                        description: ValuesOmitted says that the step wrote more values
                          than are shown. The store has them all.
                        type: boolean
                      warnings:
                        description: Warnings say where the step may not do what its
                          author thinks, each with its cause and its fix.
                        items:
                          description: Line is a short text, such as a glob or an
                            argument.
                          maxLength: 4096
                          type: string
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: atomic
                    required:
                    - name
                    type: object
                required:
                - from
                - result
                type: object
              matrix:
                additionalProperties:
                  description: Line is a short text, such as a glob or an argument.
                  maxLength: 4096
                  type: string
                description: Matrix holds the axes of the combination.
                maxProperties: 32
                type: object
              retries:
                description: Retries is the number of extra attempts after a failure.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              segment:
                description: Segment is the number of the segment in the Workflow's
                  plan, from 1.
                format: int32
                maximum: 100000
                minimum: 1
                type: integer
              settings:
                description: Settings are what the operator needs to know from the
                  Workflow's spec. StepRuns of release 0.2.0 have none.
                properties:
                  ahead:
                    description: Ahead says that the pods of the next segments may
                      start once this one has a node.
                    type: boolean
                  cache:
                    description: Cache says that at least one of the steps is cached.
                    type: boolean
                  earlyHandoff:
                    description: EarlyHandoff says that the segment succeeds without
                      waiting for its Job to complete.
                    type: boolean
                  entrypoint:
                    description: Entrypoint says that the image's entrypoint starts
                      the runner.
                    type: boolean
                  finally:
                    description: Finally says that the steps are finally steps.
                    type: boolean
                  inlineFiles:
                    description: InlineFiles says that the pod needs spec.files of
                      the Workflow that owns this StepRun.
                    type: boolean
                  maxMemory:
                    description: MaxMemory is the step's maxMemory. The Job template's
                      first container has a memory limit that is no greater.
                    maxLength: 64
                    x-kubernetes-int-or-string: true
                  python:
                    description: Python says that at least one of the steps has python,
                      so that the pod needs uv.
                    type: boolean
                  replicas:
                    description: Replicas is the number of ranks, if the step is a
                      group. One rank is a group too.
                    format: int32
                    type: integer
                  sourceConfigMap:
                    description: SourceConfigMap names the ConfigMap that holds the
                      shipped code.
                    maxLength: 253
                    type: string
                  storeBucket:
                    description: StoreBucket says that the store is a bucket.
                    type: boolean
                  storeClaim:
                    description: StoreClaim names the PersistentVolumeClaim that holds
                      the store.
                    maxLength: 253
                    type: string
                  storeSecret:
                    description: StoreSecret names the Secret with the bucket's credentials.
                    maxLength: 253
                    type: string
                  workspace:
                    description: Workspace is the volume for the workspace, if it
                      has one.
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
              steps:
                description: Steps names the steps that run, in order.
                items:
                  description: StepName is the name of a step.
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 1000
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              stop:
                description: 'Stop terminates the segment. It holds the reason: Cancelled
                  or Timeout.'
                maxLength: 128
                type: string
              work:
                description: Work is the runner's instructions, as versioned JSON.
                maxLength: 1048576
                type: string
              workflowYAML:
                description: WorkflowYAML is the segment as a version 0.1 file, for
                  a template that brings its own command.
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
            required:
            - segment
            - steps
            - work
            type: object
          status:
            description: Status reports on the Job and its steps.
            properties:
              ahead:
                description: |-
                  Ahead says what became of a Job that started before the segment's turn: Held, Used, Leaving or Gone.
                  That Job has a name of its own.
                maxLength: 32
                type: string
              attempts:
                description: Attempts lists the segment's pods, or its attempts on
                  a laptop, oldest first.
                items:
                  description: Attempt is one try at a segment.
                  properties:
                    completionTime:
                      description: CompletionTime is when the attempt ended.
                      format: date-time
                      type: string
                    failedRank:
                      description: FailedRank is the rank that failed or was disrupted
                        first, and so ended the attempt of a group.
                      format: int32
                      type: integer
                    job:
                      description: Job names the attempt's own Job, in a step with
                        replicas or maxMemory.
                      maxLength: 253
                      type: string
                    memoryLimit:
                      description: MemoryLimit is the memory limit of each of its
                        pods, in a step with maxMemory.
                      maxLength: 64
                      type: string
                    node:
                      description: Node is the pod's node.
                      maxLength: 253
                      type: string
                    outcome:
                      description: Outcome is Succeeded, Failed, OutOfMemory, Disrupted,
                        Queued, GaveWay or Cancelled, and empty until the attempt
                        ends.
                      maxLength: 128
                      type: string
                    pod:
                      description: Pod is the pod's name. In a group it is that of
                        rank 0.
                      maxLength: 253
                      type: string
                    ranks:
                      description: Ranks has an entry for each rank of a group, from
                        rank 0. The oldest attempts of a large group lose theirs.
                      items:
                        description: Rank says where one rank of a group runs. It
                          is empty on a laptop, and until the rank has a pod.
                        properties:
                          node:
                            description: Node is the pod's node.
                            maxLength: 253
                            type: string
                          pod:
                            description: Pod is the pod's name.
                            maxLength: 253
                            type: string
                        type: object
                      maxItems: 1024
                      type: array
                      x-kubernetes-list-type: atomic
                    startTime:
                      description: StartTime is when the runner started.
                      format: date-time
                      type: string
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              blockedSince:
                description: |-
                  BlockedSince is when the pod began to wait for something that the user must fix, such as an image or a Secret.
                  The segment fails if that lasts too long.
                format: date-time
                type: string
              completionTime:
                description: CompletionTime is when it reached a final phase.
                format: date-time
                type: string
              conditions:
                description: Conditions are Complete and Failed, as on a Job.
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
              jobUID:
                description: |-
                  JobUID is the UID of the segment's one Job, which has the StepRun's name.
                  If each attempt has a Job of its own, it is that of the latest.
                maxLength: 128
                type: string
              live:
                description: Live shows how far a pod with several steps is, before
                  it ends. Nothing is decided by it.
                properties:
                  pod:
                    description: Pod is the pod's name.
                    maxLength: 253
                    type: string
                  steps:
                    description: Steps has the steps that have succeeded, and then
                      the one that runs.
                    items:
                      description: StepDetail is a step's result and where its time
                        went.
                      properties:
                        completionTime:
                          description: CompletionTime is when it reached a final phase.
                          format: date-time
                          type: string
                        exitCode:
                          description: ExitCode is the exit status of a script that
                            failed.
                          format: int32
                          type: integer
                        failedRank:
                          description: FailedRank is the rank of a group that failed
                            first. The message, the exit code and the last lines are
                            its own.
                          format: int32
                          type: integer
                        fetchMillis:
                          description: FetchMillis is the time spent on inputs and
                            downloads, before the script.
                          format: int64
                          type: integer
                        lastLines:
                          description: LastLines is the end of a failed step's output.
                          maxLength: 4096
                          type: string
                        lists:
                          description: Lists describes the values that combinationsFrom
                            reads and that are too large to show.
                          items:
                            description: ListSummary describes a value that combinationsFrom
                              reads, and that is too large for a status. The store
                              has the value.
                            properties:
                              axes:
                                description: Axes names their axes.
                                items:
                                  description: Line is a short text, such as a glob
                                    or an argument.
                                  maxLength: 4096
                                  type: string
                                maxItems: 16
                                type: array
                                x-kubernetes-list-type: atomic
                              length:
                                description: Length is the number of its combinations.
                                format: int32
                                type: integer
                              name:
                                description: Name is the name of the value.
                                maxLength: 63
                                type: string
                              problem:
                                description: Problem says why the value is not a list
                                  of combinations.
                                maxLength: 1024
                                type: string
                            required:
                            - name
                            type: object
                          maxItems: 128
                          type: array
                          x-kubernetes-list-type: atomic
                        message:
                          description: Message says the same in a sentence.
                          maxLength: 4096
                          type: string
                        name:
                          description: Name is the step's name.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        phase:
                          description: |-
                            Phase is Pending, Running, Suspended, Succeeded, Failed or Cancelled; a step can also be Skipped.
                            The last four are final.
                          maxLength: 32
                          type: string
                        reason:
                          description: Reason says in one word why it waits or how
                            it ended.
                          maxLength: 128
                          type: string
                        startTime:
                          description: StartTime is when it started.
                          format: date-time
                          type: string
                        storeMillis:
                          description: StoreMillis is the time spent on outputs and
                            uploads, after the script.
                          format: int64
                          type: integer
                        usage:
                          description: Usage is the memory, CPU and GPU that its script
                            used. A cached step has none.
                          properties:
                            cpuSeconds:
                              description: CPUSeconds is the time on all cores together,
                                rounded to whole seconds.
                              format: int64
                              type: integer
                            gpuPeakMemory:
                              description: GPUPeakMemory is the most bytes that were
                                in use on any one GPU. It needs nvidia-smi.
                              format: int64
                              type: integer
                            gpuPercent:
                              description: GPUPercent is the mean use of the step's
                                GPUs, from 0 to 100. It needs nvidia-smi.
                              format: int32
                              type: integer
                            peakMemory:
                              description: |-
                                PeakMemory is the most bytes that were in memory at once. Shared pages count once.
                                It is absent for a script that was too small and too brief to measure.
                              format: int64
                              type: integer
                          type: object
                        values:
                          additionalProperties:
                            description: Line is a short text, such as a glob or an
                              argument.
                            maxLength: 4096
                            type: string
                          description: Values are what the step wrote to $ROI_VALUES,
                            as many as fit. No value is ever truncated.
                          maxProperties: 1024
                          type: object
                        valuesOmitted:
                          description: ValuesOmitted says that the step wrote more
                            values than are shown. The store has them all.
                          type: boolean
                        warnings:
                          description: Warnings say where the step may not do what
                            its author thinks, each with its cause and its fix.
                          items:
                            description: Line is a short text, such as a glob or an
                              argument.
                            maxLength: 4096
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - name
                      type: object
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - pod
                - steps
                type: object
              message:
                description: Message says the same in a sentence.
                maxLength: 4096
                type: string
              node:
                description: Node is the node of the latest attempt.
                maxLength: 253
                type: string
              phase:
                description: |-
                  Phase is Pending, Running, Suspended, Succeeded, Failed or Cancelled; a step can also be Skipped.
                  The last four are final.
                maxLength: 32
                type: string
              reason:
                description: Reason says in one word why it waits or how it ended.
                maxLength: 128
                type: string
              startTime:
                description: StartTime is when it started.
                format: date-time
                type: string
              steps:
                description: Steps has the results of the latest attempt that ended,
                  for the steps that it reached.
                items:
                  description: StepDetail is a step's result and where its time went.
                  properties:
                    completionTime:
                      description: CompletionTime is when it reached a final phase.
                      format: date-time
                      type: string
                    exitCode:
                      description: ExitCode is the exit status of a script that failed.
                      format: int32
                      type: integer
                    failedRank:
                      description: FailedRank is the rank of a group that failed first.
                        The message, the exit code and the last lines are its own.
                      format: int32
                      type: integer
                    fetchMillis:
                      description: FetchMillis is the time spent on inputs and downloads,
                        before the script.
                      format: int64
                      type: integer
                    lastLines:
                      description: LastLines is the end of a failed step's output.
                      maxLength: 4096
                      type: string
                    lists:
                      description: Lists describes the values that combinationsFrom
                        reads and that are too large to show.
                      items:
                        description: ListSummary describes a value that combinationsFrom
                          reads, and that is too large for a status. The store has
                          the value.
                        properties:
                          axes:
                            description: Axes names their axes.
                            items:
                              description: Line is a short text, such as a glob or
                                an argument.
                              maxLength: 4096
                              type: string
                            maxItems: 16
                            type: array
                            x-kubernetes-list-type: atomic
                          length:
                            description: Length is the number of its combinations.
                            format: int32
                            type: integer
                          name:
                            description: Name is the name of the value.
                            maxLength: 63
                            type: string
                          problem:
                            description: Problem says why the value is not a list
                              of combinations.
                            maxLength: 1024
                            type: string
                        required:
                        - name
                        type: object
                      maxItems: 128
                      type: array
                      x-kubernetes-list-type: atomic
                    message:
                      description: Message says the same in a sentence.
                      maxLength: 4096
                      type: string
                    name:
                      description: Name is the step's name.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    phase:
                      description: |-
                        Phase is Pending, Running, Suspended, Succeeded, Failed or Cancelled; a step can also be Skipped.
                        The last four are final.
                      maxLength: 32
                      type: string
                    reason:
                      description: Reason says in one word why it waits or how it
                        ended.
                      maxLength: 128
                      type: string
                    startTime:
                      description: StartTime is when it started.
                      format: date-time
                      type: string
                    storeMillis:
                      description: StoreMillis is the time spent on outputs and uploads,
                        after the script.
                      format: int64
                      type: integer
                    usage:
                      description: Usage is the memory, CPU and GPU that its script
                        used. A cached step has none.
                      properties:
                        cpuSeconds:
                          description: CPUSeconds is the time on all cores together,
                            rounded to whole seconds.
                          format: int64
                          type: integer
                        gpuPeakMemory:
                          description: GPUPeakMemory is the most bytes that were in
                            use on any one GPU. It needs nvidia-smi.
                          format: int64
                          type: integer
                        gpuPercent:
                          description: GPUPercent is the mean use of the step's GPUs,
                            from 0 to 100. It needs nvidia-smi.
                          format: int32
                          type: integer
                        peakMemory:
                          description: |-
                            PeakMemory is the most bytes that were in memory at once. Shared pages count once.
                            It is absent for a script that was too small and too brief to measure.
                          format: int64
                          type: integer
                      type: object
                    values:
                      additionalProperties:
                        description: Line is a short text, such as a glob or an argument.
                        maxLength: 4096
                        type: string
                      description: Values are what the step wrote to $ROI_VALUES,
                        as many as fit. No value is ever truncated.
                      maxProperties: 1024
                      type: object
                    valuesOmitted:
                      description: ValuesOmitted says that the step wrote more values
                        than are shown. The store has them all.
                      type: boolean
                    warnings:
                      description: Warnings say where the step may not do what its
                        author thinks, each with its cause and its fix.
                      items:
                        description: Line is a short text, such as a glob or an argument.
                        maxLength: 4096
                        type: string
                      maxItems: 32
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - name
                  type: object
                maxItems: 1000
                type: array
                x-kubernetes-list-type: atomic
              waitingSince:
                description: WaitingSince is when a segment of finally began to wait
                  for its pod, after a cancel or the run's timeout.
                format: date-time
                type: string
            type: object
        required:
        - spec
        type: object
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
