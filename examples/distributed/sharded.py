"""Train with FSDP, and keep checkpoints that no single rank has to hold."""

import os
import time
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
from torch import nn
from torch.distributed.checkpoint.state_dict import get_state_dict, set_state_dict
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from train import EPOCHS, PAUSE, join


def main() -> None:
    device = join()
    rank, ranks = dist.get_rank(), dist.get_world_size()
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 1)).to(device)
    fully_shard(model, mesh=init_device_mesh(device.type, (ranks,)))
    optimizer = torch.optim.Adam(model.parameters())
    weights, moments = get_state_dict(model, optimizer)
    state: dict[str, Any] = {"model": weights, "optimizer": moments, "epoch": 0}

    # The shards go to a directory that all ranks share. The checkpoint only names them.
    pointer = Path(os.environ["ROI_CHECKPOINT"], "latest")
    if pointer.exists():
        dcp.load(state, checkpoint_id=pointer.read_text())
        print(f"resuming after epoch {state['epoch']}", flush=True)
    set_state_dict(
        model,
        optimizer,
        model_state_dict=state["model"],
        optim_state_dict=state["optimizer"],
    )

    for epoch in range(state["epoch"] + 1, EPOCHS + 1):
        seeded = torch.Generator().manual_seed(epoch * ranks + rank)
        x = torch.randn(32, 64, generator=seeded).to(device)
        loss = nn.functional.mse_loss(model(x), x.mean(dim=1, keepdim=True))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

        shards = f"{os.environ['SHARDS']}/epoch-{epoch}"
        weights, moments = get_state_dict(model, optimizer)
        state = {"model": weights, "optimizer": moments, "epoch": epoch}
        dcp.save(state, checkpoint_id=shards)  # It returns once all ranks have written.
        if rank == 0:
            pointer.with_suffix(".tmp").write_text(shards)
            pointer.with_suffix(".tmp").replace(pointer)
            print(f"epoch {epoch}: loss {loss:.6f}", flush=True)
        time.sleep(PAUSE)

    # Each rank writes its shard into its own workspace. The output has them all.
    dcp.save({"model": state["model"]}, checkpoint_id="model")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
