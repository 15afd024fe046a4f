"""A replay gives the step's own losses and gradients, bit for bit, and leaves no mark on the job."""

import collections
import copy
import dataclasses
import random

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils.checkpoint import checkpoint

from trainstop.pytorch.tape import Tape

STEPS = {}


def step(function):
    """Registers a forward and backward pass, written as a script would."""
    STEPS[function.__name__] = function
    return function


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Sequential(nn.Linear(6, 8), nn.BatchNorm1d(8), nn.ReLU(inplace=True), nn.Dropout(0.3))
        self.head = nn.Linear(8, 3)
        self.table = nn.Embedding(5, 6, sparse=True)
        self.register_buffer("mean", torch.zeros(6))
        self.calls, self.sizes = 0, []

    def forward(self, x):
        self.calls += 1
        self.sizes.append(len(x))
        self.mean = 0.9 * self.mean + 0.1 * x.detach().mean(0)
        hidden = self.first(x - self.mean) * (1 + random.random() + np.random.rand() + self.calls)
        self.penalty = hidden.float().square().mean()
        return self.head(hidden)


class Noisy(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return x * torch.rand_like(x)

    @staticmethod
    def backward(context, gradient):
        return gradient * context.saved_tensors[0]


@step
def plain(net, x, y):
    F.cross_entropy(net(x), y).backward()


@step
def random_ops_outside_modules(net, x, y):
    own = torch.Generator().manual_seed(3)
    x = x[torch.randperm(len(x))] + torch.randn(x.shape, generator=own)
    noise = torch.distributions.Normal(net(x), 1.0).rsample()
    F.cross_entropy(F.dropout(noise, 0.5), y).backward()


@step
def accumulation_and_clipping(net, x, y):
    for xs, ys in zip(x.chunk(4), y.chunk(4)):
        loss = F.cross_entropy(net(xs), ys)
        loss /= 4
        loss.backward()
    nn.utils.clip_grad_norm_(net.parameters(), 0.01)


@step
def gradients_edited_by_hand(net, x, y):
    net(x).sum().backward()
    net.head.weight.grad /= net.head.weight.grad.norm()
    net.head.bias.grad.data.mul_(3)
    net.first[0].bias.grad = net.first[0].bias.grad + 1


@step
def autocast_bfloat16(net, x, y):
    with torch.autocast("cpu", torch.bfloat16):
        loss = F.cross_entropy(net(x), y) + net(x * 2).mean()
    loss.backward()


@step
def grad_scaler(net, x, y):
    scaler = torch.amp.GradScaler("cpu", init_scale=4.0)
    with torch.autocast("cpu", torch.float16):
        loss = F.cross_entropy(net(x), y)
    scaler.scale(loss).backward()
    scaler.unscale_(torch.optim.SGD(net.parameters()))


@step
def writes_to_the_batch(net, x, y):
    x /= 3
    x[:, 0] -= 1
    x[1].clamp_(min=0)
    F.cross_entropy(net(x), y).backward()


@step
def one_buffer_for_every_micro_batch(net, x, y):
    static = torch.from_numpy(np.zeros((8, 6), np.float32))
    for part in x.chunk(2):
        static.copy_(part)
        net(static).square().mean().backward()


@step
def writes_through_views(net, x, y):
    out = torch.zeros(16, 6)
    logits = net(x)
    early = out[:, 3:]
    out[:, :3] = logits
    out[:, 3:].add_(logits.exp())
    F.relu(out, inplace=True)
    (out.sum() + early.mean()).backward()


@step
def module_that_writes_its_input(net, x, y):
    hidden = net.first[0](x)
    nn.ReLU(inplace=True)(hidden)
    net.head(hidden).sum().backward()


@step
def out_argument(net, x, y):
    scaled = torch.empty(16, 6)
    torch.mul(x, 2, out=scaled)
    net(scaled).sum().backward()


@step
def side_door(net, x, y):
    (F.cross_entropy(net(x), y) + net.penalty).backward()


@step
def features_from_a_hook(net, x, y):
    seen = []
    handle = net.first[1].register_forward_hook(lambda module, args, output: seen.append(output.tanh()))
    net(x)
    seen[0].square().sum().backward()
    return handle


class Cell(nn.Module):
    def forward(self, x):
        self.state = (self.state + x).tanh()
        return self.state * 2


@step
def state_carried_in_an_attribute(net, x, y):
    cell, logits = Cell(), net(x)
    cell.state = logits.sin()
    for _ in range(3):
        last = cell(logits)
    last.sum().backward()


@step
def scripted_function(net, x, y):
    unit = torch.jit.CompilationUnit("def swish(x):\n    return x * x.sigmoid()\n")
    unit.swish(net(x)).sum().backward()


@step
def gradient_hook(net, x, y):
    logits = net(x)
    loss = F.cross_entropy(logits, y)
    logits.register_hook(lambda gradient: -gradient)
    loss.backward()


@step
def reentrant_checkpoint(net, x, y):
    hidden = checkpoint(net.first[1:], net.first[0](x), use_reentrant=True)
    net.head(hidden).square().sum().backward()


@step
def checkpoint_by_hooks(net, x, y):
    hidden = checkpoint(lambda x: net.first(x).sin(), x, use_reentrant=False)
    net.head(hidden).square().sum().backward()


@step
def custom_function(net, x, y):
    Noisy.apply(net(x)).sum().backward()


@step
def gradient_penalty(net, x, y):
    x = (x * 2).requires_grad_()
    (slope,) = torch.autograd.grad(net(x).square().sum(), x, create_graph=True)
    torch.autograd.backward([slope.norm(dim=1).mean()])


@step
def sparse_and_frozen(net, x, y):
    net.first[0].requires_grad_(False)
    net(net.table(y) + x).square().sum().backward()


@step
def teacher(net, x, y):
    with torch.no_grad():
        target = net(x + 1).softmax(1)
    F.cross_entropy(net(x), target).backward()


@step
def batch_in_containers(net, x, y):
    Pair = collections.namedtuple("Pair", "x y")

    @dataclasses.dataclass(frozen=True)
    class Batch:
        parts: collections.UserDict

    class Head(nn.Module):
        def forward(self, batch, *, extra):
            return collections.OrderedDict(out=Pair(batch.parts["h"] * extra["pair"].x, None))

    logits = net(x)
    batch = Batch(collections.UserDict(h=logits))
    Head()(batch, extra=collections.defaultdict(list, pair=Pair(logits.exp(), y)))["out"].x.sum().backward()


@step
def functional_batch_norm(net, x, y):
    norm = net.first[1]
    hidden = F.batch_norm(net.first[0](x), norm.running_mean, norm.running_var, training=True)
    net.head(hidden).square().sum().backward()


@step
def under_a_default_device(net, x, y):
    with torch.device("cpu"):
        logits = net(x) * torch.ones(3)
    torch.set_default_device("cpu")
    loss = (logits + net(x)).square().sum()
    torch.set_default_device(None)
    loss.backward()


@pytest.fixture
def tape():
    tape = Tape()
    tape.start()
    yield tape
    failure = tape.failure
    tape.uninstall()
    assert failure is None
    assert not torch.overrides.has_torch_function((torch.ones(1),))


def make_job():
    random.seed(0)
    np.random.seed(0)
    torch.manual_seed(0)
    return Net(), torch.randn(16, 6), torch.randint(3, (16,))


def gradients(net):
    return {name: p.grad.to_dense().clone() for name, p in net.named_parameters() if p.grad is not None}


def state(net, x):
    generators = torch.get_rng_state(), torch.tensor(random.getstate()[1]), np.random.get_state()[2]
    return copy.deepcopy([net.state_dict(), gradients(net), x.detach(), generators, net.calls, net.sizes])


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


def assert_replays(tape, net, exactly=True):
    replay = tape.replay()
    assert (replay.failure, replay.doubts, replay.same) == (None, [], True)
    names = {id(p): name for name, p in net.named_parameters()}
    again = {names[id(p)]: gradient.to_dense() for p, gradient in replay.gradients if id(p) in names}
    assert again
    if exactly:
        assert_same([loss.detach() for loss in replay.losses], [loss.value for loss in tape.losses])
        assert_same(again, gradients(net))
    else:
        torch.testing.assert_close(again, gradients(net))


@pytest.mark.parametrize("name", STEPS)
def test_a_step_is_replayed_exactly_and_leaves_no_mark(name, tape):
    with tape.suspended():
        alone = make_job()
        STEPS[name](*alone)
        expected = state(*alone[:2])
        net, x, y = make_job()
    STEPS[name](net, x, y)
    with tape.suspended():
        assert_same(state(net, x), expected)
        for _ in range(2):
            assert_replays(tape, net)
            assert_same(state(net, x), expected)


class Lines:
    def __init__(self):
        self.seen = []

    def entry(self, file, line, micro_batch):
        self.seen.append((file, line, micro_batch))

    def finish(self):
        self.seen.append("finish")


def test_the_observer_hears_each_line_and_micro_batch_but_nothing_that_no_loss_needs(tape):
    with tape.suspended():
        net, x, _ = make_job()
    for _ in range(2):
        out = net(x)
        out.argmax(1).sum()
        out.sum().backward()
    observer = Lines()
    tape.replay(observer)
    line = tape.losses[0].line
    assert observer.seen == [
        *((__file__, each, batch) for batch in (0, 1) for each in (line - 2, line, line)),
        "finish",
    ]


def test_a_replay_that_is_abandoned_puts_all_back(tape):
    class Leaving(Lines):
        def entry(self, file, line, micro_batch):
            if micro_batch == 2:
                raise KeyboardInterrupt

    net, x, y = make_job()
    accumulation_and_clipping(net, x, y)
    before = state(net, x)
    with pytest.raises(KeyboardInterrupt):
        tape.replay(Leaving())
    assert_same(state(net, x), before)
    assert_replays(tape, net)


def test_a_replay_that_differs_or_fails_says_so(tape):
    factors = [None, 2.0, 1.0]

    class Fickle(nn.Linear):
        def forward(self, x):
            return super().forward(x) * factors.pop()

    Fickle(2, 2)(torch.ones(2)).sum().backward()
    differing, failing = tape.replay(), tape.replay()
    assert (differing.same, differing.failure) == (False, None)
    assert f"{__file__}:" in failing.failure
    assert "TypeError" in failing.failure


def test_a_batch_that_was_overwritten_unseen_is_a_doubt(tape):
    with tape.suspended():
        net, x, y = make_job()
    plain(net, x, y)
    with tape.suspended():
        x.zero_()
    assert "changed in place" in tape.replay().doubts[0]


def test_buffers_go_back_to_before_the_first_micro_batch(tape):
    net, x, y = make_job()
    before = copy.deepcopy(dict(net.named_buffers()))
    accumulation_and_clipping(net, x, y)
    assert net.first[1].num_batches_tracked == 4
    with tape.suspended():
        for each in tape.buffers:
            each.restore()
    assert_same(dict(net.named_buffers()), before)


def test_one_optimisers_step_leaves_the_forward_pass_that_another_needs(tape):
    generator, x, _ = make_job()
    critic = nn.Linear(3, 1)
    for _ in range(2):
        fake = generator(x + torch.randn_like(x))
        critic.zero_grad()
        critic(fake.detach()).mean().backward()
        assert len(tape.losses) == 1
        assert_replays(tape, critic)
        with tape.suspended():
            torch.optim.SGD(critic.parameters(), 0.1).step()
        tape.forget(critic.parameters())
        generator.zero_grad()
        critic(fake).square().mean().backward()
        assert len(tape.losses) == 1
        assert_replays(tape, generator)
        tape.forget(generator.parameters())
        assert "no forward or backward pass" in tape.replay().failure


def test_a_loss_whose_gradients_the_script_throws_away_is_no_part_of_the_step(tape):
    net, x, y = make_job()
    other = nn.Linear(1, 1)
    (net.head(torch.ones(8)).sum() * float("nan")).backward()
    other.zero_grad()
    assert len(tape.losses) == 1
    torch.optim.SGD(net.parameters()).zero_grad()
    plain(net, x, y)
    assert [(bool(loss.value.isfinite()), loss.micro_batch) for loss in tape.losses] == [(True, 0)]
    assert_replays(tape, net)


@pytest.mark.parametrize(
    ("edit", "is_dropped"),
    [
        (lambda weight: setattr(weight, "grad", None), True),
        (lambda weight: weight.grad.data.zero_(), True),
        (lambda weight: weight.grad.detach_().fill_(0), True),
        (lambda weight: torch._foreach_zero_([weight.grad]), True),
        (lambda weight: weight.grad[0].zero_(), False),
        (lambda weight: weight.grad.fill_(1), False),
        (lambda weight: weight.grad.zero_().add_(1), False),
    ],
)
def test_gradients_that_are_cleared_by_hand_take_their_loss_along(tape, edit, is_dropped):
    net = nn.Linear(2, 2)
    net(torch.full((2,), float("nan"))).sum().backward()
    for weight in net.parameters():
        edit(weight)
    net(torch.ones(2)).sum().backward()
    assert len(tape.losses) == (1 if is_dropped else 2)


def test_pytorchs_warnings_name_the_scripts_line(tape):
    with pytest.warns(UserWarning, match="target size") as caught:
        F.mse_loss(torch.ones(3, 1), torch.ones(3))
    assert caught[0].filename == __file__


def test_the_transformers_fast_path_keeps_its_bits(tape):
    layer, x = nn.TransformerEncoderLayer(16, 2, batch_first=True).eval(), torch.randn(4, 9, 16)
    with torch.no_grad():
        with tape.suspended():
            alone = layer(x)
        assert_same(layer(x), alone)


@pytest.mark.parametrize("context", [torch.no_grad, torch.inference_mode, torch.enable_grad])
def test_an_evaluation_holds_only_a_few_batches(context, tape):
    net, kept, batches, correct = nn.Linear(1024, 2), [], [], torch.zeros(())
    with context():
        for _ in range(60):
            batch = torch.from_numpy(np.ones((1024, 1024), np.float32))
            batches.append(StorageWeakRef(batch.untyped_storage()))
            kept.append(net(batch).argmax(1))
            correct += kept[-1].sum()
    assert sum(not each.expired() for each in batches) <= 5


@pytest.mark.parametrize("context", [torch.no_grad, torch.enable_grad])
def test_an_evaluation_holds_only_a_few_of_the_tensors_that_a_module_left_on_itself(context, tape):
    left = []

    class Attention(nn.Linear):
        def forward(self, x):
            self.scores = super().forward(x).repeat(1024, 1024)
            left.append(StorageWeakRef(self.scores.untyped_storage()))
            return self.scores.sum()

    net = Attention(1, 1)
    with context():
        for _ in range(40):
            net(torch.ones(1))
    assert sum(not each.expired() for each in left) <= 6


def test_micro_batches_past_the_budget_are_dropped_and_the_replay_says_so(tape, monkeypatch):
    monkeypatch.setattr("trainstop.pytorch.tape.ledger.PINNED_BYTES", 5 << 19)
    net = nn.Linear(512, 1)
    for _ in range(8):
        net(torch.from_numpy(np.ones((512, 512), np.float32))).sum().backward()
    replay = tape.replay()
    assert (len(tape.losses), len(replay.losses), replay.failure) == (8, 3, None)
    assert replay.doubts == ["The first 5 micro-batches were too large to keep."]


def test_a_backward_pass_keeps_its_history_through_a_long_evaluation(tape, monkeypatch):
    monkeypatch.setattr("trainstop.pytorch.tape.ledger.QUEUE_BYTES", 1 << 14)
    model = nn.Linear(4, 1)
    model(torch.ones(2, 4).exp()).sum().backward()
    batch = tape.losses[0].entry.inputs[0].source.inputs[0].source.inputs[0].source
    with torch.no_grad():
        for _ in range(20):
            model(torch.ones(2, 4))
    assert not batch.is_cut


def test_a_fault_in_the_tape_turns_it_off_with_one_warning(monkeypatch, capsys):
    tape = Tape()
    tape.start()
    try:
        monkeypatch.setattr("trainstop.pytorch.tape.recorder.callers", None)
        net, x, y = make_job()
        plain(net, x, y)
    finally:
        tape.uninstall()
    assert net.head.weight.grad is not None
    assert capsys.readouterr().err.count("warning") == 1
    assert not torch.overrides.has_torch_function((x,))
    assert "fault in the probe" in tape.replay().failure


def test_a_private_name_that_has_moved_leaves_pytorch_untouched(monkeypatch, capsys):
    monkeypatch.delattr(torch._C._autograd, "_get_sequence_nr")
    call = nn.Module.__call__
    Tape().start()
    assert nn.Module.__call__ is call
    assert "_get_sequence_nr" in capsys.readouterr().err


class Broken(nn.Module):
    """Has a graph break, and a custom Function."""

    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(6, 8), nn.BatchNorm1d(8), nn.Tanh())
        self.head = nn.Linear(8, 3)
        self.head.register_forward_hook(lambda module, args, output: output * 2)

    def forward(self, x):
        hidden = self.body(x)
        torch._dynamo.graph_break()
        return self.head(Noisy.apply(hidden))


def train_compiled(what, tape=None):
    from torch._dynamo.testing import CompileCounterWithBackend
    from torch._dynamo.utils import counters

    torch._dynamo.reset()
    counters.clear()
    _, x, y = make_job()
    net, backend = Broken(), CompileCounterWithBackend("aot_eager")
    model = torch.compile(net, backend=backend) if what == "module" else net

    def loss_of(x, y):
        return F.cross_entropy(model(x), y)

    if what == "function":
        loss_of = torch.compile(backend=backend)(loss_of)
    for _ in range(3):
        net.zero_grad()
        loss_of(x, y).backward()
        if tape is not None:
            with tape.suspended():
                assert_replays(tape, net, exactly=False)
            tape.forget(net.parameters())
    counts = backend.frame_count, backend.op_count, sum(counters["graph_break"].values())
    return counts, net.state_dict(), gradients(net)


@pytest.mark.parametrize("what", ["module", "function"])
def test_compiled_code_gets_the_same_graphs_and_bits_and_is_replayed_eagerly(what):
    alone = train_compiled(what)
    tape = Tape()
    tape.start()
    try:
        taped = train_compiled(what, tape)
    finally:
        tape.uninstall()
    assert taped[0] == alone[0]
    assert_same(taped, alone)
