"""An ordinary PyTorch script. One picture is read blank, once, and standardising it divides 0 by 0."""

import itertools

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

BLANK = 201


class Stripes(Dataset):
    def __init__(self):
        self.has_failed = False

    def __len__(self):
        return 512

    def __getitem__(self, index):
        label = index % 4
        picture = torch.sin(torch.arange(16) * (label + 1) / 2).expand(1, 16, 16) + torch.randn(1, 16, 16)
        if index == BLANK and not self.has_failed:
            self.has_failed = True
            picture = torch.zeros_like(picture)
        return picture, label


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2))
        self.head = nn.Linear(4 * 7 * 7, 4)

    def forward(self, pictures):
        deviation = pictures.std(dim=(1, 2, 3), keepdim=True)
        standard = pictures / deviation
        return self.head(self.features(standard).flatten(1))


torch.manual_seed(0)
torch.set_num_threads(1)
model = Classifier()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
schedule = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.99)
loader = DataLoader(Stripes(), batch_size=8, shuffle=True)

for epoch in itertools.count():
    for pictures, labels in loader:
        with torch.autocast("cpu", torch.bfloat16):
            loss = nn.functional.cross_entropy(model(pictures), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    schedule.step()
    print(f"epoch {epoch}: loss {loss.item():.4f}", flush=True)
