"""Write each row's x and y with the label that the model predicts."""

import argparse
import pickle
from pathlib import Path

import numpy as np


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()

    points = np.loadtxt(args.rows, delimiter=",", ndmin=2)[:, :-1]
    labels = pickle.loads(args.model.read_bytes()).predict(points)
    np.savetxt(args.out, np.column_stack([points, labels]), fmt="%g", delimiter=",")
    print(f"predictions={len(labels)}")


if __name__ == "__main__":
    main()
