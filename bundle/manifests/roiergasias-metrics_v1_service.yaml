apiVersion: v1
kind: Service
metadata:
  creationTimestamp: null
  labels:
    app.kubernetes.io/name: roiergasias
    control-plane: controller-manager
  name: roiergasias-metrics
spec:
  ports:
  - name: https
    port: 8443
    targetPort: metrics
  selector:
    app.kubernetes.io/name: roiergasias
    control-plane: controller-manager
status:
  loadBalancer: {}
