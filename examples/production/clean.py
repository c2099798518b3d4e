"""Join the raw CSV files, without empty and repeated rows."""

import argparse
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("raw", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()

    rows = {row for file in args.raw.rglob("*.csv") for row in file.read_text().split()}
    if not rows:
        raise SystemExit(f"there are no rows in {args.raw}/*.csv")
    args.out.write_text("".join(f"{row}\n" for row in sorted(rows)))
    print(f"rows={len(rows)}")


if __name__ == "__main__":
    main()
