"""Train with one gamma, and print the test accuracy as a name=value line."""

import argparse
import pickle
from pathlib import Path

import numpy as np
from sklearn.svm import SVC


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--gamma", type=float, required=True)
    args = parser.parse_args()

    data = np.load(args.data)
    model = SVC(gamma=args.gamma).fit(data["x"], data["y"])
    args.model.write_bytes(pickle.dumps(model))
    print(f"accuracy={model.score(data['x_test'], data['y_test']):.4f}")


if __name__ == "__main__":
    main()
