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
