"""The data set's index behind a row. In every script here, record 37 is the bad one."""

import textwrap

import pytest

SCRIPT = """\
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import *

torch.manual_seed(0)
table = torch.rand(64, 3)
table[37, 1] = float("nan")


class Table(Dataset):
    def __len__(self):
        return len(table)

    def __getitem__(self, index):
        return table[index]


class Texts(Table):
    def __getitem__(self, index):
        return table[index].expand(1 + index % 5, 3)


model = nn.Linear(3, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
features, epochs = lambda batch: batch, 1
{setup}
for epoch in range(epochs):
    for batch in loader:
        x = features(batch)
        optimizer.zero_grad()
        model(x).square().mean().backward()
        optimizer.step()
"""

LOADERS = {
    "shuffled": "loader = DataLoader(Table(), 8, shuffle=True)",
    "workers": "loader = DataLoader(Table(), 8, shuffle=True, num_workers=2)",
    "workers out of order": "loader = DataLoader(Table(), 8, shuffle=True, num_workers=2, in_order=False)",
    "persistent workers, after an epoch cut short": """
        loader = DataLoader(Table(), 8, shuffle=True, num_workers=2, persistent_workers=True)
        next(iter(loader))""",
    "subsets": """
        loader = DataLoader(random_split(Subset(Table(), range(20, 64)), [44, 0])[0], 8, shuffle=True)""",
    "concatenated": "loader = DataLoader(ConcatDataset([list(torch.rand(9, 3)), Table()]), 8, shuffle=True)",
    "a data set that reads whole batches": """
        loader = DataLoader(Table(), None, sampler=BatchSampler(RandomSampler(Table()), 8, False))""",
    "kept in a list": "loader = list(DataLoader(Table(), 8, shuffle=True))",
    "in a dict, and cast": """
        loader = DataLoader(StackDataset(x=Table()), 8, shuffle=True)
        features = lambda batch: batch["x"].double().float()""",
    "padded with time first": "loader = DataLoader(Texts(), 8, shuffle=True, collate_fn=pad_sequence)",
    "sorted by length": """
        collate = lambda texts: pad_sequence(sorted(texts, key=len, reverse=True), batch_first=True)
        loader = DataLoader(Texts(), 8, shuffle=True, collate_fn=collate)""",
    "masked at random": """
        collate = lambda rows: torch.stack(rows).repeat(1, 20) * (torch.rand(8, 60) > 0.15)
        loader = DataLoader(Table(), 8, shuffle=True, collate_fn=collate)
        features = lambda batch: batch[:, :3]""",
    "changed in place": """
        loader, features = DataLoader(Table(), 8, shuffle=True), lambda batch: batch.div_(255)""",
    "under Lightning": """
        import lightning
        class Module(lightning.LightningModule):
            def training_step(self, batch):
                return self.net(batch).square().mean()
            def configure_optimizers(self):
                return torch.optim.SGD(self.parameters(), lr=0.01)
        module = Module()
        module.net = model
        trainer = lightning.Trainer(max_epochs=1, accumulate_grad_batches=2, barebones=True)
        trainer.fit(module, DataLoader(Table(), 8, shuffle=True))""",
    "under Trainer": """
        from transformers import Trainer, TrainingArguments
        class Net(nn.Linear):
            def forward(self, x):
                return {"loss": super().forward(x).square().mean()}
        settings = TrainingArguments("out", gradient_accumulation_steps=2, use_cpu=True, report_to=[])
        Trainer(Net(3, 1), settings, train_dataset=StackDataset(x=Table())).train()""",
    "a stream": """
        class Stream(IterableDataset):
            def __iter__(self):
                return iter(table)
        loader = DataLoader(Stream(), 8)""",
    "fetched ahead by Accelerate": """
        from accelerate import Accelerator
        loader = Accelerator().prepare(DataLoader(Table(), 8, shuffle=True))""",
    "no loader": "loader = (table[indices] for indices in torch.randperm(64).split(8))",
}


def script_with(setup):
    return SCRIPT.format(setup=textwrap.dedent(setup))


@pytest.mark.parametrize("name", LOADERS)
def test_the_record_is_named(run, name):
    report = run(script_with(LOADERS[name])).report
    assert report["phase"] == "input"
    (origin,) = report["records"]
    assert (origin["record"], [origin["row"]]) == (37, report["samples"])
    assert origin["number"] == (46 if name == "concatenated" else 37)
    assert "record 37 of" in report["summary"]
    assert "could not be checked" not in report["summary"]


def test_no_record_is_guessed_for_the_streams_of_several_workers(run):
    setup = LOADERS["a stream"].replace("8)", "8, num_workers=2)")
    report = run(script_with(setup)).report
    assert (report["samples"], report["records"]) == ([5], [])


@pytest.mark.parametrize(("key", "records"), [("indices", [37]), ("indices.flip(0)", [])])
def test_labels_are_records_and_a_lookup_table_is_not(run, key, records):
    setup = f"""
        numbers, table = table[:, 1], torch.rand(64, 3)
        loader = torch.arange(64).split(8)
        features = lambda indices: table[indices] * numbers[{key}][:, None]"""
    report = run(script_with(setup)).report
    assert len(report["samples"]) == 1
    assert [origin["record"] for origin in report["records"]] == records


def test_a_skipped_record_stays_out_of_later_epochs(launch, server):
    script = launch(script_with(LOADERS["workers"] + "; epochs = 3"), server=server)
    assert script.settle()["incident"]["records"][0]["record"] == 37
    assert "is skipped, since" in script.command("skip records")["text"]
    script.command("continue")
    assert script.finish().status == 0
