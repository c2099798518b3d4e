apiVersion: roiergasias.io/v1alpha1
kind: Workflow
metadata:
  name: words
spec:
  image: localhost:5000/library/busybox:latest
  store: {url: "s3://test/formats", secretName: s3-credentials}
  params: {word: pear}
  env: {SUFFIX: s}
  steps:
    - name: prepare
      cache: true
      inputs: [prepare.sh]
      run: sh prepare.sh ${{ params.word }}
      outputs: [data]
    - name: train
      matrix: {copies: ["1", "2"]}
      run: |
        for _ in $(seq ${{ matrix.copies }}); do cat data/word; done > model
        echo "score=${{ matrix.copies }}" >> "$ROI_VALUES"
      outputs: [model]
      best: {max: score}
    - name: publish
      approval: true
      when: steps.train.score > 1
      run: echo "published=$(tr '\n' + < model)${{ steps.prepare.letters }}" | tee -a "$ROI_VALUES"
  finally:
    - name: report
      run: echo "ended as ${{ run.phase }}"
