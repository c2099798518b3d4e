# promtool's tests of config/monitoring/alerts.yaml. Each alert fires in one, and none in the first.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: busy and healthy
    interval: 1m
    input_series:
      - {series: 'roiergasias_runs{phase="Running"}', values: 3+0x90}
      - {series: 'roiergasias_segments{phase="Pending"}', values: 20+0x90}
      - {series: roiergasias_segment_queue_seconds_count, values: 0+1x90}
      - {series: 'roiergasias_run_duration_seconds_count{phase="Failed"}', values: 0+1x90}
      - {series: 'roiergasias_run_duration_seconds_count{phase="Succeeded"}', values: 0+3x90}
      - {series: 'roiergasias_handoff_seconds_bucket{le="1"}', values: 0+10x90}
      - {series: 'roiergasias_handoff_seconds_bucket{le="+Inf"}', values: 0+10x90}
      - {series: 'controller_runtime_reconcile_errors_total{job="roiergasias",controller="workflow"}', values: 7+0x90}
      - {series: 'controller_runtime_reconcile_errors_total{job="another",controller="workflow"}', values: 0+9x90}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 90m, exp_samples: []}

  - name: the operator goes away
    interval: 1m
    input_series:
      - {series: 'roiergasias_runs{phase="Running"}', values: 1 1 stale}
    alert_rule_test:
      - {alertname: RoiergasiasDown, eval_time: 4m, exp_alerts: []}
      - alertname: RoiergasiasDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No operator is leading. Running pods carry on, but no new segment starts."}

  - name: everything else goes wrong
    interval: 1m
    input_series:
      - {series: 'roiergasias_runs{phase="Running"}', values: 3+0x90}
      - {series: 'roiergasias_segments{phase="Pending"}', values: 1+0x90}
      - {series: roiergasias_segment_queue_seconds_count, values: 4+0x90}
      - {series: 'roiergasias_run_duration_seconds_count{phase="Failed"}', values: 0+3x90}
      - {series: 'roiergasias_run_duration_seconds_count{phase="Succeeded"}', values: 0+1x90}
      - {series: 'roiergasias_handoff_seconds_bucket{le="10"}', values: 0+5x90}
      - {series: 'roiergasias_handoff_seconds_bucket{le="30"}', values: 0+10x90}
      - {series: 'roiergasias_handoff_seconds_bucket{le="+Inf"}', values: 0+10x90}
      - {series: 'controller_runtime_reconcile_errors_total{job="roiergasias",controller="workflow"}', values: 0+1x90}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="RoiergasiasMostRunsFail"}', value: 1}
          - {labels: '{alertname="RoiergasiasReconcileErrors"}', value: 1}
          - {labels: '{alertname="RoiergasiasSegmentsStuck"}', value: 1}
          - {labels: '{alertname="RoiergasiasSlowHandoff"}', value: 1}
