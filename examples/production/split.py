"""Split rows by their content, so that no model ever trains on a later test row."""

import argparse
import zlib
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--holdout", type=int, required=True)
    args = parser.parse_args()

    parts: dict[str, list[bytes]] = {"train": [], "test": []}
    for row in args.rows.read_bytes().splitlines(keepends=True):
        parts["test" if zlib.crc32(row) % 100 < args.holdout else "train"].append(row)
    args.out.mkdir()
    for name, rows in parts.items():
        (args.out / f"{name}.csv").write_bytes(b"".join(rows))
        print(f"{name}={len(rows)}")


if __name__ == "__main__":
    main()
