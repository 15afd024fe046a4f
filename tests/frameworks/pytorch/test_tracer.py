"""What the tracer records of a step that runs under it."""

import copy
import inspect
import math

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader, TensorDataset

from trainstop.pytorch.trace import recorder
from trainstop.pytorch.trace.graph import capture_of
from trainstop.pytorch.trace.model import Kind, Value
from trainstop.pytorch.trace.names import Directory
from trainstop.pytorch.trace.tracer import Tracer
from trainstop.wire import pb


def traced(step, model=None, **options):
    model = model or nn.Module()
    tracer = Tracer(**options)
    tracer.start()
    try:
        step()
    finally:
        tracer.stop()
    return tracer.finish(Directory(model.named_modules(), model.named_parameters(), model.named_buffers()))


def named(trace):
    assert trace.failure == ""
    return {op.name: op for op in trace.ops}


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return first + next(number for number, line in enumerate(lines) if text in line)


def filled(argument):
    if isinstance(argument, Value):
        return argument.tensor.clone()
    return type(argument)(map(filled, argument)) if type(argument) in (list, tuple) else argument


def assert_each_op_follows_from_its_inputs(trace):
    """This holds only if every link is right, and no kept value has been overwritten."""
    assert trace.failure == ""
    for op in trace.ops:
        assert all(value.op.position < op.position for value in op.inputs)
        if op.is_leaf or op.is_uninitialised or "bernoulli" in op.type:
            continue
        result = op.func(*filled(op.args), **{key: filled(item) for key, item in op.kwargs.items()})
        results = result if isinstance(result, (list, tuple)) else [result]
        for value, again in zip(op.outputs, [each for each in results if each is not None]):
            torch.testing.assert_close(again, value.tensor, equal_nan=True, msg=value.name)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(4, 6), nn.BatchNorm1d(6), nn.ReLU(inplace=True), nn.Dropout(0.3))
        self.head = nn.Linear(6, 3)

    def forward(self, x):
        return self.head(self.body(x).sqrt() + 1)


@pytest.fixture
def net():
    torch.manual_seed(0)
    return Net()


def train(model, micro_batches=1):
    generator = torch.Generator().manual_seed(1)
    data = TensorDataset(
        torch.randn(8 * micro_batches, 4, generator=generator), torch.arange(8 * micro_batches) % 3
    )

    def step():
        for x, y in DataLoader(data, batch_size=8, generator=generator):
            F.cross_entropy(model(x), y).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 0.1)

    return step


def test_ops_are_named_by_module_path(net):
    ops = named(traced(train(net), net))
    loss_line = line_of(train, "cross_entropy")
    wanted = [
        "input/x",
        "body/0/weight",
        "body/0/addmm",
        "body/0",
        "body/1/running_mean",
        "body",
        "sqrt",
        "output",
    ]
    wanted += [
        f"line_{loss_line}/cross_entropy/log_softmax",
        "loss",
        "gradients/seed",
        "gradients/head/addmm/mm",
    ]
    assert [name for name in [*wanted, "gradients/head/weight"] if name not in ops] == []
    assert [op.name for op in ops.values() if op.kind is Kind.INPUT] == ["input/x", f"input/line_{loss_line}"]
    assert ops["body/1/running_mean"].kind is Kind.BUFFER
    assert (ops["sqrt"].file, ops["sqrt"].line) == (__file__, line_of(Net, "sqrt"))


def test_a_backward_op_has_its_forward_op_and_line(net):
    ops = named(traced(train(net), net))
    slope = ops["gradients/sqrt/div"]
    assert (slope.phase, slope.forward, slope.site) == (pb.PHASE_BACKWARD, ops["sqrt"], ops["sqrt"].site)
    assert (slope.autograd_node, slope.written) == ("SqrtBackward0", "sqrt")


def test_tracing_changes_no_bits_and_links_every_value(net):
    alone = copy.deepcopy(net)
    torch.manual_seed(5)
    train(alone, 2)()
    torch.manual_seed(5)
    trace = traced(train(net, 2), net)
    for ours, theirs in zip(net.parameters(), alone.parameters()):
        torch.testing.assert_close(ours.grad, theirs.grad, rtol=0, atol=0, equal_nan=True)
    assert_each_op_follows_from_its_inputs(trace)


def test_the_ends_are_what_the_step_left(net):
    net.forward = lambda x: net.head(net.body(x))
    trace = traced(train(net, 2), net)
    assert [loss.name for loss in trace.losses] == ["loss:0", "micro_batch_1/loss:0"]
    assert {end.name for end in trace.gradients} == {
        name.replace(".", "/") for name, _ in net.named_parameters()
    }
    assert all(torch.equal(end.value.tensor, end.owner.grad) for end in trace.gradients)
    assert {end.value.op.inputs[0].op.phase for end in trace.gradients} == {pb.PHASE_UPDATE}
    assert math.hypot(*(end.value.tensor.norm() for end in trace.raw_gradients)) > 0.2
    assert len(trace.buffers) == 3
    assert all(torch.equal(end.value.tensor, end.owner) for end in trace.buffers)
    assert named(trace)["body/1/running_var"].outputs[0].tensor.tolist() == [1] * 6


def test_a_write_through_a_view_reaches_the_readers_of_its_base():
    weight = torch.ones(3, 4, requires_grad=True)

    def step():
        base = weight * 2
        column = base[:, 0]
        base[1].div_(0)
        base[2, 1:] = 7
        (base.sum() + column.exp().sum()).backward()

    trace = traced(step)
    assert_each_op_follows_from_its_inputs(trace)
    first = {op.type: op for op in reversed(trace.ops)}
    assert first["mul"].outputs[0].is_finite
    for reader in ("sum", "exp"):
        assert first[reader].inputs[0].op.kind is Kind.OVERLAY
        assert first[reader].inputs[0].summary.positive_inf > 0
    slopes = [op for op in trace.ops if op.type == "div" and op.phase == pb.PHASE_BACKWARD]
    assert [op.forward for op in slopes] == [first["div_"]]


@pytest.mark.parametrize("is_reentrant", [False, True])
def test_checkpointed_ops_are_forward_ops_both_times(net, is_reentrant):
    x = torch.randn(8, 4, requires_grad=True)
    ops = named(traced(lambda: checkpoint(net, x, use_reentrant=is_reentrant).sum().backward(), net))
    again = ops["recomputed/sqrt"]
    assert (again.phase, again.is_recomputed, again.site) == (pb.PHASE_FORWARD, True, ops["sqrt"].site)
    assert ops["gradients/sqrt/div"].site == ops["sqrt"].site
    assert [name for name in ops if "loss" in name or "micro_batch" in name] == ["loss"]


def test_a_custom_backward_has_its_own_line_and_its_class():
    class Cube(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return x**3

        @staticmethod
        def backward(ctx, gradient):
            return gradient / 0

    x = torch.ones(2, requires_grad=True)
    (op,) = [op for op in traced(lambda: Cube.apply(x * 2).sum().backward()).ops if op.type == "div"]
    assert (op.written, op.forward.type, op.line) == ("Cube", "pow", line_of(Cube.backward, "/ 0"))


def test_a_sparse_gradient_is_followed():
    model = nn.Sequential(nn.Embedding(9, 2, sparse=True))
    trace = traced(lambda: model(torch.tensor([1, 4])).sum().backward(), model)
    (end,) = trace.gradients
    assert not end.value.op.inputs[0].op.is_leaf
    assert [
        tensor.shape for tensor in capture_of(trace).tensors if tensor.name == "gradients/0/weight:0"
    ] == [(2, 2)]


def test_an_evaluation_between_steps_is_left_out(net):
    def step():
        net.eval()
        with torch.no_grad():
            for _ in range(5):
                net(torch.ones(100, 4))
        train(net.train())()

    ops = named(traced(step, net))
    assert ops["output"].outputs[0].shape == (8, 3)
    assert "output_1" not in ops


def test_past_the_budget_summaries_stay_and_so_do_the_values_at_a_fault():
    def step():
        x = torch.ones(1000)
        for _ in range(40):
            x = x + 1
        (x * 0).log()

    trace = traced(step, limit=80_000)
    values = [op.outputs[0] for op in trace.ops]
    assert sum(4000 for value in values if value.tensor is not None) <= 80_000
    assert [value.summary.max for value in values[:41]] == list(range(1, 42))
    assert [value.tensor is None for value in values[-3:]] == [True, False, False]
    assert capture_of(trace).tensors[-3].shape == (1000,)


def test_a_fault_in_the_tracer_ends_the_trace_and_not_the_step(net, monkeypatch):
    monkeypatch.setattr(recorder, "MAX_OPS", 5)
    trace = traced(train(net), net)
    assert "more than 5 ops" in trace.failure
    assert net.head.weight.grad is not None
