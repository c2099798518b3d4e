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
