"""Split scikit-learn's handwritten digits in half, unshuffled."""

import argparse
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()

    x, x_test, y, y_test = train_test_split(
        *load_digits(return_X_y=True), test_size=0.5, shuffle=False
    )
    np.savez(args.out, x=x, y=y, x_test=x_test, y_test=y_test)


if __name__ == "__main__":
    main()
