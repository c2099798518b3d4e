"""Score a model and the champion on the same rows. A missing champion scores -1."""

import argparse
import pickle
from pathlib import Path

import numpy as np


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("champion", type=Path)
    args = parser.parse_args()

    rows = np.loadtxt(args.rows, delimiter=",", ndmin=2)

    def score(path: Path) -> float:
        return float(pickle.loads(path.read_bytes()).score(rows[:, :-1], rows[:, -1]))

    print(f"accuracy={score(args.model):.4f}")
    print(f"champion={score(args.champion) if args.champion.exists() else -1:.4f}")


if __name__ == "__main__":
    main()
