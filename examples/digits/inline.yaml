# workflow.yaml with its scripts inline, for `kubectl apply`. Generated: edit those.
apiVersion: roiergasias.io/v1alpha1
kind: Workflow
metadata:
  name: digits
spec:
  image: localhost:5000/library/sklearn:latest
  store: {url: "s3://test/runs", secretName: s3-credentials}
  params:
    data: s3://test/raw/digits.csv
    models: s3://test/models
  steps:
    - name: process
      node: node1
      download: [{url: "${{ params.data }}", path: raw.csv}]
      run: python process.py raw.csv data
      outputs: [data]
    - name: train
      node: node2
      run: python train.py data model.pkl
      outputs: [model.pkl]
    - name: evaluate
      node: node2
      isolate: true
      run: python evaluate.py data model.pkl | tee -a "$ROI_VALUES"
      upload: [{path: model.pkl, url: "${{ params.models }}/${{ run.name }}.pkl"}]
  # Copied from the scripts beside this file by `go test ./examples -update`.
  files:
    process.py: |
      """Split the raw CSV, unshuffled: the first half for training, the second for testing."""

      import argparse
      from pathlib import Path

      import numpy as np


      def main() -> None:
          parser = argparse.ArgumentParser(description=__doc__)
          parser.add_argument("raw", type=Path)
          parser.add_argument("data", type=Path)
          args = parser.parse_args()

          rows = np.loadtxt(args.raw, delimiter=",", skiprows=1, dtype=np.uint8)
          half = len(rows) // 2
          args.data.mkdir(exist_ok=True)
          np.save(args.data / "train.npy", rows[:half])
          np.save(args.data / "test.npy", rows[half:])
          print(f"{half} images for training, {len(rows) - half} for testing")


      if __name__ == "__main__":
          main()
    train.py: |
      """Fit a support vector classifier to the training half."""

      import argparse
      import pickle
      from pathlib import Path

      import numpy as np
      from sklearn.svm import SVC


      def main() -> None:
          parser = argparse.ArgumentParser(description=__doc__)
          parser.add_argument("data", type=Path)
          parser.add_argument("model", type=Path)
          parser.add_argument("--gamma", type=float, default=0.001)
          args = parser.parse_args()

          rows = np.load(args.data / "train.npy")
          model = SVC(gamma=args.gamma).fit(rows[:, :-1], rows[:, -1])
          args.model.write_bytes(pickle.dumps(model))
          print(f"trained on {len(rows)} images with gamma {args.gamma}")


      if __name__ == "__main__":
          main()
    evaluate.py: |
      """Score the model on the testing half, as name=value lines."""

      import argparse
      import pickle
      from pathlib import Path

      import numpy as np


      def main() -> None:
          parser = argparse.ArgumentParser(description=__doc__)
          parser.add_argument("data", type=Path)
          parser.add_argument("model", type=Path)
          args = parser.parse_args()

          rows = np.load(args.data / "test.npy")
          model = pickle.loads(args.model.read_bytes())
          correct = np.count_nonzero(model.predict(rows[:, :-1]) == rows[:, -1])
          print(f"accuracy={correct / len(rows):.4f}")
          print(f"correct={correct}")
          print(f"total={len(rows)}")


      if __name__ == "__main__":
          main()
