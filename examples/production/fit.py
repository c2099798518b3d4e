"""Train a random forest. The same rows give the same model."""

import argparse
import pickle
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--trees", type=int, required=True)
    args = parser.parse_args()

    rows = np.loadtxt(args.rows, delimiter=",", ndmin=2)
    model = RandomForestClassifier(args.trees, random_state=0)
    args.model.write_bytes(pickle.dumps(model.fit(rows[:, :-1], rows[:, -1])))


if __name__ == "__main__":
    main()
