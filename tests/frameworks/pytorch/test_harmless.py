"""Odd scripts, forks and faults in the probe cost the job nothing, and leave no step silently unguarded."""

PRELUDE = """
import os, weakref, torch
from torch import nn
model = nn.Linear(4, 1)
optimizer = torch.optim.SGD(model.parameters(), 0.01)
good, bad = torch.ones(2, 4), torch.full([2, 4], float("nan"))

def step(x):
    optimizer.zero_grad()
    model(x).sum().backward()
    optimizer.step()
"""


def test_a_module_may_have_attributes_named_as_its_methods(run):
    job = run(PRELUDE + "model.parameters = model.buffers = model.modules = []\nstep(good)\nstep(bad)")
    assert (job.status, job.report["step"]) == (3, 1)


def test_a_step_that_is_known_to_be_bad_is_dropped_when_the_probe_fails(run):
    broken = """
from trainstop.probe.control import Probe
step(good)
Probe.decide = None
before = model.weight.clone()
step(bad)
print(torch.equal(before, model.weight))
step(good)
print(torch.equal(before, model.weight))
"""
    job = run(PRELUDE + broken, faults=True)
    assert (job.status, job.stdout.split()) == (0, ["True", "False"])
    assert "step 1 was dropped, since loss is not finite" in job.stderr


def test_a_step_inside_a_closure_is_said_to_be_unguarded(run):
    job = run(PRELUDE + "torch.optim.Adam([nn.Parameter(good)]).step(lambda: step(good))")
    assert "SGD steps inside another's closure, where it is UNGUARDED" in job.stderr


def test_a_fork_frees_none_of_the_steps_tensors(run):
    forking = """
x = torch.ones(2, 4)
alive = weakref.ref(x)
model(x).sum().backward()
del x
if os.fork() == 0:
    os._exit(int(alive() is None))
print(os.wait()[1])
"""
    assert run(PRELUDE + forking).stdout == "0\n"


def test_reading_samples_again_leaves_a_data_sets_open_file_where_it_was(run):
    reading = """
with open("rows", "wb") as rows:
    rows.write(bytes(range(8)))
rows = open("rows", "rb", buffering=0)

class Rows(torch.utils.data.Dataset):
    def __len__(self):
        return 8
    def __getitem__(self, index):
        rows.seek(index)
        return torch.ones(4) / (rows.read(1)[0] - 5)

for x in torch.utils.data.DataLoader(Rows(), 4, collate_fn=lambda each: torch.stack(each)):
    rows.seek(0)
    step(x)
print(rows.tell())
"""
    job = run(PRELUDE + reading, "--on-nan", "skip")
    assert [each["record"] for each in job.report["records"]] == [5]
    assert job.stdout == "0\n"


def test_a_warning_is_shown_once_at_the_scripts_line_though_the_step_is_replayed(run):
    warning = """
for x in (good, good, bad):
    optimizer.zero_grad()
    nn.functional.mse_loss(model(x), torch.ones(2)).backward()
    optimizer.step()
"""
    job = run(PRELUDE + warning)
    (line,) = [each for each in job.stderr.splitlines() if "UserWarning" in each]
    assert line.startswith(f"{job.path}:14: ")
