"""One rank of two. Usage: ranks.py ddp|sharded|by_hand|uneven FAULT. Rank 1 has the fault, at step 3."""

import contextlib
import hashlib
import itertools
import os
import sys
from datetime import timedelta

import torch
import torch.distributed as dist
import torch.distributed.nn.functional
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard

how, fault = sys.argv[1:]
dist.init_process_group(
    "gloo", os.environ.get("RENDEZVOUS"), timedelta(minutes=5), 2, int(os.environ["RANK"])
)
rank = dist.get_rank()
torch.manual_seed(0)
net = nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Dropout(0.1), nn.Linear(8, 2))
model = net
if how == "sharded":
    mesh = init_device_mesh("cpu", (2,))
    for part in (net[0], net[4], net):
        fully_shard(part, mesh=mesh)
elif how != "by_hand":
    model = nn.parallel.DistributedDataParallel(net)
optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)


@torch.no_grad()
def digest():
    tensors = [each.to_local() if how == "sharded" else each for each in net.parameters()]
    return hashlib.sha1(b"".join(each.detach().numpy().tobytes() for each in tensors)).hexdigest()


def train(step):
    torch.manual_seed(2 * step + rank)
    x = torch.rand(6, 4) + 1
    if step == 3 and rank == 1:
        x[4, 0] = -1 if fault in ("forward", "gathered", "loss") else x[4, 0]
        x[4, 1] = {"backward": 0, "buffer": 1e30}.get(fault, 1)
    out = model(x)
    offset = x[:, :1].log()  # forward, gathered, loss
    out = out if fault == "loss" and step == 3 else out + offset
    if fault == "gathered":
        out = out * torch.cat(dist.nn.functional.all_gather(out)).mean()
    size = ((out.square() + 1) * x[:, 1:2]).sqrt()  # backward
    (size.mean() + offset.mean()).backward()
    if how == "by_hand":
        for each in net.parameters():
            dist.all_reduce(each.grad)
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    if fault == "update" and step == 3 and rank == 1:
        optimizer.param_groups[0]["weight_decay"] = float("inf")
    optimizer.step()  # update
    optimizer.param_groups[0]["weight_decay"] = 0.01
    optimizer.zero_grad()


steps = itertools.count() if fault == "endless" else range(6 + 2 * rank * (how == "uneven"))
try:
    with model.join() if how == "uneven" else contextlib.nullcontext():
        for step in steps:
            print("before", step, digest())
            if not (fault == "left_out" and step == 3):
                train(step)
finally:
    print("end", digest())
dist.destroy_process_group()
