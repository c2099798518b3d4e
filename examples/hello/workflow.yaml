apiVersion: roiergasias.io/v1alpha1
kind: Workflow
metadata:
  name: hello
spec:
  image: localhost:5000/library/busybox:latest # only a cluster needs one
  params:
    name: world
  steps:
    - name: write
      run: |
        echo "Hello, ${{ params.name }}!" > greeting.txt
        echo "words=$(wc -w < greeting.txt | tr -d ' ')" >> "$ROI_VALUES"
      outputs: [greeting.txt]
    - name: read
      run: |
        cat greeting.txt
        echo "That was ${{ steps.write.words }} words."
