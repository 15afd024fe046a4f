"""Classifies vectors by their direction, in bfloat16 and with accumulation: [BAD_ROW]."""

import sys

import torch
from accelerate import Accelerator
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(0)
vectors, classes = torch.randn(96, 6), torch.randint(3, (96,))
for row in sys.argv[1:]:
    vectors[int(row)] = 0

accelerator = Accelerator(cpu=True, mixed_precision="bf16", gradient_accumulation_steps=3)
model = nn.Sequential(nn.Linear(6, 16), nn.ReLU(), nn.Dropout(0.1), nn.Linear(16, 3))
optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)
loader = DataLoader(TensorDataset(vectors, classes), batch_size=4, shuffle=True, num_workers=1)
model, optimizer, loader = accelerator.prepare(model, optimizer, loader)

for x, y in loader:
    with accelerator.accumulate(model):
        direction = x / x.norm(dim=1, keepdim=True)  # culprit
        accelerator.backward(nn.functional.cross_entropy(model(direction), y))
        if accelerator.sync_gradients:
            accelerator.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()

print("done", [each.tolist() for each in model.parameters()])
