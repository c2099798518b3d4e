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
