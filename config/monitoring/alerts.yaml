apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: roiergasias
spec:
  groups:
    - name: roiergasias
      rules:
        - alert: RoiergasiasDown
          # Only the leader reports this metric.
          expr: absent(roiergasias_runs)
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: No operator is leading. Running pods carry on, but no new segment starts.
        - alert: RoiergasiasReconcileErrors
          expr: sum by (controller) (rate(controller_runtime_reconcile_errors_total{job="roiergasias"}[5m])) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: The {{ $labels.controller }} controller keeps failing. Read the operator's log.
        - alert: RoiergasiasMostRunsFail
          expr: |
            sum(increase(roiergasias_run_duration_seconds_count{phase="Failed"}[1h])) >= 5
            and
            sum(increase(roiergasias_run_duration_seconds_count{phase="Failed"}[1h]))
              / sum(increase(roiergasias_run_duration_seconds_count[1h])) > 0.5
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: Most runs of the last hour failed. kubectl get workflows -A shows why.
        - alert: RoiergasiasSegmentsStuck
          expr: |
            sum(roiergasias_segments{phase="Pending"}) > 0
            and
            sum(increase(roiergasias_segment_queue_seconds_count[10m])) == 0
          for: 1h
          labels:
            severity: warning
          annotations:
            summary: Segments wait, and none has started for an hour. kubectl get stepruns -A shows why.
        - alert: RoiergasiasSlowHandoff
          expr: histogram_quantile(0.9, sum by (le) (rate(roiergasias_handoff_seconds_bucket[15m]))) > 10
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: One hand-off in ten takes over ten seconds. The operator or the API server is overloaded.
