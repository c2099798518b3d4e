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
