# Optional: scraping and alerts for the Prometheus Operator, and a dashboard for Grafana's sidecar.
# Apply it in the operator's namespace: kubectl apply -n roiergasias-system -k config/monitoring
labels:
  - pairs:
      app.kubernetes.io/name: roiergasias
resources:
  - monitor.yaml
  - alerts.yaml
configMapGenerator:
  - name: roiergasias-dashboard
    files: [roiergasias.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      labels:
        grafana_dashboard: "1"
