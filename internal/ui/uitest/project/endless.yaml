apiVersion: roiergasias.io/v1alpha1
kind: Workflow
metadata:
  name: endless
spec:
  image: localhost:5000/library/busybox:latest
  store: {url: "STORE", secretName: s3-credentials}
  steps:
    - name: first
      run: echo once; echo "<img src=x>" >> "$ROI_VALUES"
    - name: tick
      run: |
        [ -e mended ] && echo mended && exit
        printf 'loss=2\nloss=1\n' >> "$ROI_VALUES"
        for i in $(seq 3000); do echo "tick $i"; sleep 0.2; done
