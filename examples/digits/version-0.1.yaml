# The digits pipeline as a version 0.1 file. Each task is a Job, and moves its own files through S3.
apiVersion: roiergasias.io/v1alpha1
kind: Workflow
metadata:
  name: digits-v01
spec:
  workflowYAML:
    name: digits
    yaml: |
      version: 0.1
      environment:
        - work: s3://test/digits-v01
      task:
        - node: node1
          sequential:
            - print: [Processing]
            - execute:
                - python s3.py s3://test/raw/digits.csv raw.csv
                - python process.py raw.csv data
                - python s3.py data/train.npy {{env:work}}/train.npy
                - python s3.py data/test.npy {{env:work}}/test.npy
        - node: node2
          sequential:
            - print: [Training]
            - execute:
                - python s3.py {{env:work}}/train.npy data/train.npy
                - python train.py data model.pkl
                - python s3.py model.pkl {{env:work}}/model.pkl
        - node: node2
          sequential:
            - print: [Evaluating]
            - execute:
                - python s3.py {{env:work}}/test.npy data/test.npy
                - python s3.py {{env:work}}/model.pkl model.pkl
                - python evaluate.py data model.pkl
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: roiergasias
              image: localhost:5000/library/sklearn:latest
              envFrom:
                - secretRef: {name: s3-credentials}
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
    s3.py: |
      """Copy a file to or from S3: s3.py SOURCE TARGET, one of them an s3:// URL.

      Only version-0.1.yaml needs this, since that format passes no files between nodes.
      """

      import argparse
      import hashlib
      import hmac
      import os
      import time
      from pathlib import Path
      from urllib.parse import quote, urlsplit
      from urllib.request import Request, urlopen


      def signed(method: str, url: str, body: bytes | None) -> Request:
          """Build a path-style request with AWS Signature Version 4."""
          endpoint = os.environ["AWS_ENDPOINT_URL"].rstrip("/")
          path = "/" + quote(url.removeprefix("s3://"))
          now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
          scope = f"{now[:8]}/{os.environ['AWS_REGION']}/s3/aws4_request"
          digest = hashlib.sha256(body or b"").hexdigest()
          headers = {
              "content-type": "application/octet-stream",
              "host": urlsplit(endpoint).netloc,
              "x-amz-content-sha256": digest,
              "x-amz-date": now,
          }
          names = ";".join(headers)
          lines = [f"{name}:{value}" for name, value in headers.items()]
          canonical = "\n".join([method, path, "", *lines, "", names, digest])
          canonical_digest = hashlib.sha256(canonical.encode()).hexdigest()

          key = f"AWS4{os.environ['AWS_SECRET_ACCESS_KEY']}".encode()
          for part in scope.split("/"):
              key = hmac.digest(key, part.encode(), "sha256")
          text = f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{canonical_digest}"
          headers["authorization"] = (
              f"AWS4-HMAC-SHA256 Credential={os.environ['AWS_ACCESS_KEY_ID']}/{scope}, "
              f"SignedHeaders={names}, "
              f"Signature={hmac.digest(key, text.encode(), 'sha256').hex()}"
          )
          return Request(endpoint + path, body, headers, method=method)


      def main() -> None:
          parser = argparse.ArgumentParser(description=__doc__)
          parser.add_argument("source")
          parser.add_argument("target")
          args = parser.parse_args()

          if args.source.startswith("s3://"):
              target = Path(args.target)
              target.parent.mkdir(parents=True, exist_ok=True)
              with urlopen(signed("GET", args.source, None), timeout=60) as response:
                  target.write_bytes(response.read())
          else:
              body = Path(args.source).read_bytes()
              urlopen(signed("PUT", args.target, body), timeout=60).close()


      if __name__ == "__main__":
          main()
