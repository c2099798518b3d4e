"""Write made-up rows of x, y and a label, which is 1 inside a circle."""

import argparse
import random
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    draw = random.Random(args.seed)
    args.out.parent.mkdir(parents=True, exist_ok=True)
    with args.out.open("w") as out:
        for _ in range(args.rows):
            x, y = draw.uniform(-1, 1), draw.uniform(-1, 1)
            print(f"{x:.4f},{y:.4f},{int(x * x + y * y < 0.6)}", file=out)


if __name__ == "__main__":
    main()
