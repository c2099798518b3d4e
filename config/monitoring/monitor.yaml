apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: roiergasias
spec:
  jobLabel: app.kubernetes.io/name # gives job="roiergasias", which the alerts and the dashboard select
  selector:
    matchLabels:
      app.kubernetes.io/name: roiergasias
      control-plane: controller-manager
  endpoints:
    - port: https
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig:
        insecureSkipVerify: true # The certificate is self-signed, unless --metrics-cert-path names one.
