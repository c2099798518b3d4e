apiVersion: roiergasias.io/v1alpha1
kind: Workflow
metadata:
  name: walk
spec:
  image: localhost:5000/library/busybox:latest
  store: {url: "STORE", secretName: s3-credentials}
  params:
    base: "0.5"
    note: <img src=x onerror=alert(1)>
  steps:
    - name: prepare
      run: |
        echo "preparing" ${{ params.note }}
        printf 'loading 1%%\rloading 100%%\n\033[31mred\033[0m\n'
        echo note=${{ params.note }} >> "$ROI_VALUES"
        mkdir data
        printf 'name,size\n"a, <b>b</b>",2\n' > data/table.csv
        echo '<script>alert(1)</script>' > data/page.html
        echo '<svg xmlns="http://www.w3.org/2000/svg" width="30" height="20"><script>alert(1)</script></svg>' > data/drawing.svg
        echo ${{ params.note }} > data/${{ params.note }}.txt
      outputs: [data]
    - name: check
      run: echo checked
    - name: train
      approval: true
      matrix: {rate: ["0.01", "0.1", "1"]}
      run: sh train.sh ${{ matrix.rate }} ${{ params.base }}
      outputs: [loss.png]
      best: {max: accuracy}
