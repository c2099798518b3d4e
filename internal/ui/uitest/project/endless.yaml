apiVersion: roiergasias.io/v1alpha1
kind: Workflow
metadata:
  name: endless
spec:
  image: localhost:5000/library/busybox:latest
  store: {url: "STORE", secretName: s3-credentials}
  steps:
    - name: first
      run: echo once
    - name: tick
      run: |
        [ -e mended ] && echo mended && exit
        for i in $(seq 3000); do echo "tick $i"; sleep 0.2; done
