"""The guard holds a bad step before it changes anything, and leaves a healthy job its own bits."""

import json
import textwrap

import pytest

# `train` prints a digest of all state before each step, and at exit. The argument "bad" spoils batch 3.
PRELUDE = """
import atexit, hashlib, json, sys
import torch
from torch import nn

torch.manual_seed(0)
batches = list(torch.randn(6, 8, 4))
if "bad" in sys.argv:
    batches[3][2, 1] = float("nan")
if "without" in sys.argv:
    del batches[3]
model = nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.Tanh(), nn.Linear(8, 1))

def loss_of(x):
    return model(x).float().square().mean()

def digest(*optimizers):
    slots = [each for o in optimizers for state in o.state.values() for each in state.values()]
    tensors = [*model.state_dict().values(), *(each for each in slots if torch.is_tensor(each))]
    return hashlib.sha256(repr([each.tolist() for each in tensors]).encode()).hexdigest()

def train(step, *optimizers):
    atexit.register(lambda: print(digest(*optimizers)))
    for x in batches:
        print(digest(*optimizers))
        step(x)

def plain(optimizer):
    def step(x):
        optimizer.zero_grad()
        loss_of(x).backward()
        optimizer.step()
    train(step, optimizer)

def with_closure(optimizer):
    def step(x):
        def closure():
            optimizer.zero_grad()
            loss = loss_of(x)
            loss.backward()
            return loss
        assert optimizer.step(closure).numel() == 1
    train(step, optimizer)

def scaled(optimizer, unscale=False, **options):
    scaler = torch.amp.GradScaler("cpu", **{"init_scale": 256.0, **options})
    def step(x):
        optimizer.zero_grad()
        with torch.autocast("cpu", dtype=torch.float16):
            loss = loss_of(x)
        scaler.scale(loss).backward()
        if unscale:
            scaler.unscale_(optimizer)
            nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        scaler.step(optimizer)
        scaler.update()
    atexit.register(lambda: print("scale", scaler.get_scale(), file=sys.stderr))
    train(step, optimizer)

class Sign(torch.optim.Optimizer):
    def __init__(self, parameters):
        super().__init__(parameters, {"lr": 0.01})

    @torch.no_grad()
    def step(self, closure=None):
        with torch.enable_grad():
            loss = closure and closure()
        for each in self.param_groups[0]["params"]:
            mean = self.state[each].setdefault("mean", torch.zeros_like(each))
            each.sub_(mean.lerp_(each.grad, 0.1).sign(), alpha=self.param_groups[0]["lr"])
        return loss
"""


def script(body):
    return PRELUDE + textwrap.dedent(body)


def digests(finished):
    return finished.stdout.split()


LOOPS = {
    "adamw": "plain(torch.optim.AdamW(model.parameters()))",
    "own class": "plain(Sign(model.parameters()))",
    "closure": "with_closure(torch.optim.Adam(model.parameters()))",
    "own class with closure": "with_closure(Sign(model.parameters()))",
    "lbfgs": "with_closure(torch.optim.LBFGS(model.parameters(), lr=0.1, max_iter=3))",
    "scaler": "scaled(torch.optim.Adam(model.parameters()), unscale=True)",
    "fused scaler": "scaled(torch.optim.Adam(model.parameters(), fused=True))",
    "two optimisers of one loss": """
        first = torch.optim.Adam(model[0].parameters())
        second = torch.optim.SGD(model[1:].parameters(), lr=0.1)
        def step(x):
            model.zero_grad()
            loss_of(x).backward()
            first.step()
            second.step()
        train(step, first, second)
    """,
}


@pytest.mark.parametrize("loop", LOOPS)
def test_a_bad_step_changes_nothing_and_skipping_it_equals_a_run_without_its_batch(launch, loop):
    source = script(LOOPS[loop])
    alone = launch(source, args=["without"], probe=False).finish()
    stopped = launch(source, args=["bad"]).finish()
    assert stopped.status == 3
    assert stopped.report["step"] == (6 if loop.startswith("two") else 3)
    assert (stopped.report["phase"], stopped.report["samples"]) == ("input", [2])
    assert digests(stopped) == [*digests(alone)[:4], digests(alone)[3]]

    skipped = launch(source, "--on-nan", "skip", args=["bad"]).finish()
    assert skipped.status == 0
    assert digests(skipped)[-1] == digests(alone)[-1]
    assert "Skipped 1 bad step " in skipped.stderr
    assert "scaler" not in loop or "scale 256.0" in skipped.stderr


def test_every_optimiser_of_pytorch_keeps_its_bits_and_is_guarded(run):
    source = script("""
        model = nn.Linear(4, 4, bias=False)
        for name, kind in sorted(vars(torch.optim).items()):
            if isinstance(kind, type) and name not in ("Optimizer", "SparseAdam"):
                optimizer = kind(model.parameters(), lr=0.01)
                for x in batches:
                    def closure():
                        optimizer.zero_grad()
                        loss = loss_of(x)
                        loss.backward()
                        return loss
                    optimizer.step(closure)
                print(name, digest(optimizer))
    """)
    alone, guarded = run(source, args=["without"], probe=False), run(source, "--on-nan", "skip", args=["bad"])
    kinds = len(alone.stdout.splitlines())
    assert kinds >= 12
    assert guarded.stdout == alone.stdout
    assert f"Skipped {kinds} bad steps" in guarded.stderr
    assert guarded.stderr.count("guarding every step") == 1


def test_a_module_that_is_half_built_is_passed_over(run):
    source = script("""
        class Late(nn.Module):
            def __init__(self, model):
                optimizer = torch.optim.SGD(model.parameters())
                model(torch.ones(4)).sum().backward()
                optimizer.step()
                super().__init__()
        Late(nn.Linear(4, 1))
    """)
    finished = run(source, args=["without"])
    assert finished.status == 0
    assert "warning" not in finished.stderr


def test_sparse_frozen_complex_and_unused_parameters(run):
    source = script("""
        model = nn.ModuleDict({"words": nn.Embedding(50, 4, sparse=True)})
        model.frozen, model.idle = nn.Linear(4, 4), nn.Linear(1, 1)
        model.frozen.requires_grad_(False)
        model.phase = nn.Parameter(torch.ones(4, dtype=torch.complex64))
        model.words.weight.data[49] = float("nan")  # a row that nothing reads
        sparse = torch.optim.SparseAdam(model.words.parameters())
        dense = torch.optim.Adam([model.phase, *model.frozen.parameters(), *model.idle.parameters()])
        def step(x):
            model.zero_grad()
            words = model.words(torch.arange(8) % 5)
            words.register_hook(lambda gradient: gradient * x)
            (model.frozen(words) * model.phase).abs().mean().backward()
            sparse.step()
            dense.step()
        train(step, sparse, dense)
    """)
    alone, stopped = run(source, probe=False), run(source, args=["bad"])
    assert (stopped.report["step"], stopped.report["chain"][-1]["tensor"]) == (6, "gradients/words/weight:0")
    assert digests(stopped) == [*digests(alone)[:4], digests(alone)[3]]


UPDATES = {
    "the square of a gradient": ("torch.optim.Adam(model.parameters())", "gain = 1e30"),
    "a rate": (
        "torch.optim.SGD(model.parameters(), lr=0.1)",
        "optimizer.param_groups[0]['lr'], gain = 1e30, 1e15",
    ),
    "eps of 0": (
        "torch.optim.Adam(model.parameters(), betas=(0.0, 0.0))",
        "optimizer.param_groups[0]['eps'], gain = 0.0, 0.0",
    ),
    "a class of the user's": (
        "Sign(model.parameters())",
        "optimizer.state[model[0].bias]['mean'].fill_(-3e38); boost()",
    ),
}


@pytest.mark.parametrize("fault", UPDATES)
def test_an_update_that_fails_is_undone(run, fault):
    optimizer, sabotage = UPDATES[fault]
    stopped = run(
        script(f"""
        optimizer, gain = {optimizer}, 1.0
        def boost():
            model[0].bias.register_hook(lambda gradient: torch.full_like(gradient, 3e38))
        atexit.register(lambda: print(digest(optimizer)))
        for number, x in enumerate(batches):
            if number == 3:
                {sabotage}
            print(digest(optimizer))
            optimizer.zero_grad()
            (loss_of(x) * gain).backward()
            optimizer.step()  # here
    """)
    )
    report = stopped.report
    assert (stopped.status, report["step"], report["phase"], report["weights_intact"]) == (
        3,
        3,
        "update",
        True,
    )
    assert stopped.path.read_text().splitlines()[report["line"] - 1].endswith("# here")
    assert digests(stopped)[-1] == digests(stopped)[-2]


def test_lbfgs_that_walks_into_a_nan_is_taken_back_to_where_it_began(run):
    stopped = run("""
        import atexit, torch
        w = torch.nn.Parameter(torch.tensor([0.5]))
        optimizer = torch.optim.LBFGS([w], lr=5)
        atexit.register(lambda: print(w.item(), len(optimizer.state)))
        def closure():
            optimizer.zero_grad()
            loss = w.log().sum()
            loss.backward()
            return loss
        optimizer.step(closure)
    """)
    assert (stopped.status, stopped.report["op"], stopped.report["line"]) == (3, "log", 7)
    assert stopped.stdout.split() == ["0.5", "0"]


HARMLESS = {
    "a script that drops its own bad batch": """
        model[1] = nn.Identity()
        optimizer = torch.optim.Adam(model.parameters())
        def step(x):
            loss_of(x).backward()
            if nn.utils.clip_grad_norm_(model.parameters(), 1.0).isfinite():
                optimizer.step()
            model.zero_grad()
        batches[3][0, 0] = float("nan")
        train(step, optimizer)
    """,
    "a hook that cleans the gradients": """
        optimizer = torch.optim.Adam(model.parameters())
        model[0].bias.register_hook(lambda gradient: gradient * float("nan"))
        optimizer.register_step_pre_hook(lambda *_: [model[0].bias.grad.nan_to_num_()] and None)
        plain(optimizer)
    """,
    "gradients whose norm overflows": """
        model[0].weight.register_hook(lambda gradient: gradient.sign() * 1e25)
        plain(torch.optim.SGD(model.parameters(), lr=1e-27))
    """,
    "a mask in a buffer": """
        model.register_buffer("mask", torch.zeros(1))
        model.register_buffer("unknown", torch.full([2], float("nan")))
        def rebuild(module, inputs):
            module.mask = torch.full([len(module.mask) + 1] * 2, -float("inf")).triu(1)
        model.register_forward_pre_hook(rebuild)
        plain(torch.optim.Adam(model.parameters()))
    """,
    "a scale that overflows gradients": "scaled(torch.optim.Adam(model.parameters()), init_scale=2.0**21)",
    "the same, fused": "scaled(torch.optim.Adam(model.parameters(), fused=True), init_scale=2e6)",
    "a scale that overflows the loss": """
        loss_of = lambda x: model(x).float().square().mean() + 100
        scaled(torch.optim.Adam(model.parameters()), init_scale=2.0**127, backoff_factor=2.0**-60)
    """,
    "float16 weights": """
        model.half()
        batches = [x.half() for x in batches]
        plain(torch.optim.Adam(model.parameters(), eps=1e-4))
    """,
}


@pytest.mark.parametrize("job", HARMLESS)
def test_what_is_harmless_stops_nothing_and_keeps_its_bits(run, job):
    source = script(HARMLESS[job])
    alone, guarded = run(source, probe=False), run(source)
    assert (alone.status, guarded.status, guarded.report) == (0, 0, None)
    assert guarded.stdout == alone.stdout
    assert digests(alone)[0] != digests(alone)[-1]


@pytest.mark.parametrize("fused", [False, True])
def test_a_collapsing_scale_is_an_incident(run, fused):
    stopped = run(
        script(f"""
        calls = []
        def loss_of(x):
            calls.append(x)
            return model(x).float().square().mul(float(len(calls) < 3)).sqrt().mean()
        scaled(torch.optim.Adam(model.parameters(), fused={fused}), init_scale=4.0)
    """)
    )
    assert (stopped.status, stopped.report["step"], stopped.report["phase"]) == (3, 2, "backward")
    assert len(set(digests(stopped)[2:])) == 3  # two routine skips wrote the running statistics
    assert digests(stopped)[-1] == digests(stopped)[-2]
    assert "scale 1.0" in stopped.stderr


def test_a_compiled_step_is_guarded_and_compiles_the_same_graphs(run):
    source = script("""
        optimizer, graphs = torch.optim.Adam(model.parameters()), []
        def backend(graph, _):
            graphs.append(len(graph.graph.nodes))
            return graph
        @torch.compile(backend=backend)
        def update():
            optimizer.step()
        def step(x):
            optimizer.zero_grad()
            loss_of(x).backward()
            update()
        atexit.register(lambda: print(json.dumps(graphs, separators=",:")))
        train(step, optimizer)
    """)
    alone, stopped = run(source, probe=False), run(source, args=["bad"])
    assert (stopped.status, stopped.report["step"], stopped.report["samples"]) == (3, 3, [2])
    assert digests(stopped)[:5] == [*digests(alone)[:4], digests(alone)[3]]
    assert json.loads(digests(stopped)[-1]) == json.loads(digests(alone)[-1]) != []


def test_norms_are_the_same_read_at_once_or_fetched(run):
    compared = run(
        script("""
        import math
        from trainstop.pytorch.guard import measure
        image = torch.randn(2, 3, 4, 5)
        tensors = [image, image.to(memory_format=torch.channels_last), image[:, ::2], image.double()]
        tensors += [image.bfloat16(), image[0, 0, 0, 0], image[:0], torch.ones(3).expand(2, 3)]
        tensors += [nn.Parameter(image), torch.tensor([1, math.inf]), torch.tensor([math.nan, 1])]
        expected = torch.stack([each.detach().double().norm() for each in tensors]).float()
        for measure.is_at_hand in (measure.is_at_hand, lambda tensor: False):
            reading = measure.Reading()
            reading.norms(tensors)
            print(torch.allclose(torch.tensor(reading.take()), expected, equal_nan=True))
    """)
    )
    assert compared.stdout.split() == ["True", "True"]


def test_a_healthy_step_reads_from_its_tensors_once(run):
    counted = run(
        script("""
        from trainstop.pytorch.guard import measure
        measure.is_at_hand = lambda tensor: False  # as on an accelerator
        reads = []
        for name in ("item", "tolist", "numpy", "cpu", "__bool__", "__float__", "__int__"):
            def counting(self, *args, original=getattr(torch.Tensor, name), **kwargs):
                if "trainstop" in sys._getframe(1).f_globals["__name__"]:
                    reads.append(sys._getframe(1).f_code.co_name)
                return original(self, *args, **kwargs)
            setattr(torch.Tensor, name, counting)
        model.register_buffer("mask", torch.full([3, 3], -float("inf")).triu(1))
        optimizer, scaler = torch.optim.AdamW(model.parameters()), torch.amp.GradScaler("cpu", init_scale=2.0)
        for x in [batches[0]] * 20:
            reads.clear()
            for _ in range(2):
                scaler.scale(loss_of(x)).backward()
            scaler.unscale_(optimizer)
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            scaler.step(optimizer)
            scaler.update()
            optimizer.zero_grad()
            print(",".join(reads))
    """)
    )
    assert counted.stdout.split()[6:] == ["fetch"] * 14


def test_an_error_of_the_optimiser_reaches_the_script(run):
    failed = run(
        script("""
        try:
            plain(torch.optim.SparseAdam(model.parameters()))
        except RuntimeError as error:
            print(error)
        batches[0][0, 0] = float("nan")
        plain(torch.optim.SGD(model.parameters()))
    """)
    )
    assert "does not support dense gradients" in failed.stdout
    assert failed.status == 3
