"""Regresses the logarithm of a price: [--bad ROW] [--sigterm STEP] [--resume CHECKPOINT]."""

import argparse
import signal

import lightning
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

parser = argparse.ArgumentParser()
parser.add_argument("--bad", type=int)
parser.add_argument("--sigterm", type=int)
parser.add_argument("--resume")
options = parser.parse_args()


class Prices(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(5, 16), nn.BatchNorm1d(16), nn.Dropout(0.1), nn.Linear(16, 1))

    def training_step(self, batch):
        if self.global_step == options.sigterm:
            signal.raise_signal(signal.SIGTERM)
        features, price = batch
        target = price.log()  # culprit
        loss = (self.net(features).squeeze(1) - target).pow(2).mean()
        self.log("loss", loss)
        return loss

    def configure_optimizers(self):
        optimizer = torch.optim.AdamW(self.parameters(), lr=0.01)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=40)
        return [optimizer], [{"scheduler": schedule, "interval": "step"}]


lightning.seed_everything(0)
features, prices = torch.randn(64, 5), torch.rand(64) + 1
if options.bad is not None:
    prices[options.bad] = 0
model = Prices()
trainer = lightning.Trainer(
    max_steps=16, accelerator="cpu", gradient_clip_val=1, logger=False, enable_progress_bar=False
)
trainer.fit(model, DataLoader(TensorDataset(features, prices), 8, shuffle=True), ckpt_path=options.resume)

weights = torch.cat([each.flatten() for each in model.state_dict().values()])
print("done", trainer.global_step, bool(weights.isfinite().all()), weights.tolist())
