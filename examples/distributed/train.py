"""Train a small network on the digits, on as many ranks as torchrun starts."""

import hashlib
import os
import time
from pathlib import Path

import torch
import torch.distributed as dist
from sklearn.datasets import load_digits
from torch import nn

EPOCHS = int(os.environ["EPOCHS"])
PAUSE = float(os.environ["PAUSE"])
# The batch is that of all ranks together, so their number changes only the rounding.
BATCH = 128
TRAINING = 11 * BATCH


def join() -> torch.device:
    """Meet the other ranks. torchrun starts a process for each GPU, or else one."""
    if not torch.cuda.is_available():
        dist.init_process_group("gloo")
        return torch.device("cpu")
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # For determinism.
    device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
    torch.cuda.set_device(device)
    dist.init_process_group("nccl", device_id=device)
    return device


def restore(path: Path, model: nn.Module, optimizer: torch.optim.Optimizer) -> int:
    """Return the number of epochs that are done. Every rank gets rank 0's checkpoint."""
    if not path.exists():
        return 0
    state = torch.load(path, map_location="cpu")
    model.load_state_dict(state["model"])
    optimizer.load_state_dict(state["optimizer"])
    print(f"resuming after epoch {state['epoch']}", flush=True)
    return int(state["epoch"])


def save(
    path: Path, model: nn.Module, optimizer: torch.optim.Optimizer, epoch: int
) -> None:
    """Write under another name, then rename: a kill in between leaves the last one whole."""
    partial = path.with_suffix(".tmp")
    state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
    torch.save(state | {"epoch": epoch}, partial)
    partial.replace(path)


def report(name: str, value: str) -> None:
    with Path(os.environ["ROI_VALUES"]).open("a") as values:
        print(f"{name}={value}", file=values)


def main() -> None:
    device = join()
    rank, ranks = dist.get_rank(), dist.get_world_size()
    print(f"rank {rank} of {ranks} trains on {device}", flush=True)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.use_deterministic_algorithms(True)

    pixels, labels = load_digits(return_X_y=True)
    x = torch.tensor(pixels / 16, dtype=torch.float32, device=device)
    y = torch.tensor(labels, device=device)
    model = nn.Sequential(nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 10)).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    checkpoint = Path(os.environ["ROI_CHECKPOINT"], "state.pt")
    done = restore(checkpoint, model, optimizer)
    shared = nn.parallel.DistributedDataParallel(model)

    def accuracy() -> str:
        with torch.no_grad():
            right = model(x[TRAINING:]).argmax(dim=1) == y[TRAINING:]
        return f"{right.float().mean():.4f}"

    for epoch in range(done + 1, EPOCHS + 1):
        # Seeded by the epoch, so that an interruption does not change the order.
        order = torch.randperm(TRAINING, generator=torch.Generator().manual_seed(epoch))
        for batch in order.split(BATCH):
            own = batch[rank::ranks]
            loss = nn.functional.cross_entropy(shared(x[own]), y[own], reduction="sum")
            optimizer.zero_grad()
            # DDP takes the mean over the ranks, whose shares may differ in size.
            (loss * ranks / BATCH).backward()
            optimizer.step()
        if rank == 0:
            save(checkpoint, model, optimizer, epoch)
            report("accuracy", accuracy())
            print(f"epoch {epoch}: accuracy {accuracy()}", flush=True)
        time.sleep(PAUSE)

    if rank == 0:
        weights = nn.utils.parameters_to_vector(model.parameters()).detach().cpu()
        torch.save(model.state_dict(), "model.pt")
        if done >= EPOCHS:  # The last attempt ended after its last epoch.
            report("accuracy", accuracy())
        report("weights", hashlib.sha256(weights.numpy().tobytes()).hexdigest()[:16])
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
