"""Train a linear classifier epoch by epoch, going on from the checkpoint if there is one."""

import argparse
import hashlib
import os
import pickle
import time
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import train_test_split


def restore(checkpoint: Path) -> tuple[int, SGDClassifier]:
    if not checkpoint.exists():
        return 0, SGDClassifier(random_state=0)
    done, model = pickle.loads(checkpoint.read_bytes())
    print(f"resuming after epoch {done}", flush=True)
    return done, model


def save(checkpoint: Path, done: int, model: SGDClassifier) -> None:
    """Write under another name, then rename: a kill in between leaves the last one whole."""
    partial = checkpoint.with_suffix(".partial")
    partial.write_bytes(pickle.dumps((done, model)))
    partial.replace(checkpoint)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--epochs", type=int, required=True)
    parser.add_argument("--pause", type=float, default=0)
    args = parser.parse_args()

    x, x_test, y, y_test = train_test_split(
        *load_digits(return_X_y=True), test_size=0.5, shuffle=False
    )
    checkpoint = Path(os.environ["ROI_CHECKPOINT"], "state.pkl")
    done, model = restore(checkpoint)
    for epoch in range(done + 1, args.epochs + 1):
        # Seeded by the epoch, so that an interruption does not change the order.
        order = np.random.default_rng(epoch).permutation(len(x))
        model.partial_fit(x[order], y[order], classes=range(10))
        save(checkpoint, epoch, model)
        print(f"epoch {epoch}: accuracy {model.score(x_test, y_test):.4f}", flush=True)
        time.sleep(args.pause)

    args.model.write_bytes(pickle.dumps(model))
    weights = hashlib.sha256(model.coef_.tobytes() + model.intercept_.tobytes())
    with Path(os.environ["ROI_VALUES"]).open("a") as values:
        print(f"accuracy={model.score(x_test, y_test):.4f}", file=values)
        print(f"weights={weights.hexdigest()[:16]}", file=values)


if __name__ == "__main__":
    main()
