"""Write scikit-learn's handwritten digits as raw CSV: export_digits.py OUT.csv

The data is the test set of "Optical Recognition of Handwritten Digits", by E. Alpaydin and
C. Kaynak (UCI Machine Learning Repository, CC BY 4.0): 1,797 images of 8 by 8 pixels.
"""

import argparse
import csv
from pathlib import Path

from sklearn.datasets import load_digits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()

    digits = load_digits()
    with args.out.open("w", newline="") as out:
        writer = csv.writer(out)
        writer.writerow([*digits.feature_names, "label"])
        for pixels, label in zip(digits.data, digits.target, strict=True):
            writer.writerow([*map(int, pixels), label])


if __name__ == "__main__":
    main()
