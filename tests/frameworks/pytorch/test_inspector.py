"""Traced replays of a taped step, and the stepper on top of them."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from test_tracer import assert_each_op_follows_from_its_inputs, line_of, named
from torch import nn

from trainstop.probe.refusal import Refusal
from trainstop.pytorch.guard.held import HeldStep
from trainstop.pytorch.guard.registry import Registry
from trainstop.pytorch.tape import Tape
from trainstop.pytorch.trace.inspector import Inspector


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.norm = nn.Linear(4, 6), nn.BatchNorm1d(6)
        self.relu, self.last = nn.ReLU(inplace=True), nn.Linear(6, 3)

    def forward(self, x):
        return self.last(F.dropout(self.relu(self.norm(self.first(x))), 0.2))


def make_net():
    torch.manual_seed(0)
    return Net()


X, Y = torch.linspace(-2, 2, 32).sin().view(8, 4), torch.arange(8) % 3


def train(model, x=X):
    loss = F.cross_entropy(model(x), Y)
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 0.5)


@pytest.fixture
def hold():
    """hold(model, step) runs the step on a tape, and gives an Inspector and the HeldStep."""
    registry = Registry()
    tape = Tape(on_module=registry.add_module)

    def run(model, step=train, is_live=False):
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        inspector = Inspector(tape, registry)
        inspector.is_observing, tape.on_first_op = is_live, inspector.begin_step
        tape.start()
        step(model)
        tape.suspend()
        inspector.end_step()
        losses = [loss.value for loss in tape.losses]
        return inspector, HeldStep(0, optimizer, list(model.parameters()), losses)

    yield run
    tape.uninstall()


def inject(stepper, name, fill):
    capture, message = stepper.look()
    node = [node.name for node in capture.graph.nodes].index(name)
    (tensor, *_) = [each for each in (*capture.tensors, *message.ahead) if each.node == node]
    stepper.inject(node, 0, np.broadcast_to(np.float32(fill), tensor.shape))


def state(model):
    return [*(each.grad.clone() for each in model.parameters()), *(each.clone() for each in model.buffers())]


def test_a_replay_has_the_names_lines_and_values_of_the_live_step(hold):
    inspector, _ = hold(make_net(), is_live=True)
    live, replayed = inspector.trace(is_incident=False), inspector.replayed()
    assert live is not replayed
    assert replayed.difference == ""
    assert [(op.name, op.site, op.phase) for op in live.ops] == [
        (op.name, op.site, op.phase) for op in replayed.ops
    ]
    for ours, theirs in zip(live.ops, replayed.ops):
        if not ours.is_uninitialised:
            assert [value.summary for value in ours.outputs] == [value.summary for value in theirs.outputs], (
                ours
            )
    assert_each_op_follows_from_its_inputs(replayed)


def test_a_replay_knows_what_the_user_called(hold):
    ops = named(hold(make_net())[0].replayed())
    scope = f"line_{line_of(train, 'cross_entropy')}/cross_entropy"
    assert ops["first/addmm"].written == ops["gradients/first/addmm/mm"].written == "linear"
    assert ops[f"{scope}/nll_loss_forward"].written == "cross_entropy"


def test_a_frozen_transformer_keeps_its_fast_path_in_a_replay(hold):
    frozen = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True).eval().requires_grad_(False)
    inspector, _ = hold(make_net(), lambda model: train(model, frozen(X[None])[0]))
    assert "_transformer_encoder_layer_fwd" in [op.type for op in inspector.replayed().ops]


def test_the_stepper_shows_only_what_it_has_computed(hold):
    inspector, held = hold(make_net())
    stepper = inspector.open_stepper(held)
    capture, message = stepper.look()
    assert not any(tensor.in_run for tensor in capture.tensors)
    assert message.next == "first/t"
    stepper.go(3)
    capture, message = stepper.look()
    assert [each.name for each in capture.tensors if each.in_run] == ["first/t:0", "first/addmm:0", "first:0"]
    assert list(message.ran) == message.steps[:3]


@pytest.mark.parametrize("name", ["first/addmm", "first"])
def test_an_injection_gives_the_step_that_a_hook_would(hold, name):
    pattern = np.arange(48, dtype=np.float32).reshape(8, 6) % 5
    expected = make_net()
    expected.first.register_forward_hook(lambda _, __, out: out - out.detach() + torch.tensor(pattern))
    train(expected)

    model = make_net()
    inspector, held = hold(model)
    before, loss = state(model), held.losses[0]
    stepper = inspector.open_stepper(held)
    inject(stepper, name, pattern)
    torch.testing.assert_close(state(model), before, rtol=0, atol=0)
    stepper.finish()
    torch.testing.assert_close(state(model)[:6], state(expected)[:6], rtol=0, atol=0)
    torch.testing.assert_close(state(model), state(expected))
    assert held.losses[0] != loss


@pytest.mark.parametrize("name", ["input/x", "last/weight", "last/t", "norm", "gradients/last/addmm/mm"])
def test_an_injection_changes_the_gradients_and_never_a_weight_or_the_batch(hold, name):
    model = make_net()
    inspector, held = hold(model)
    given = [X.clone(), *(each.clone() for each in model.parameters())]
    before = state(model)
    stepper = inspector.open_stepper(held)
    inject(stepper, name, 0.25)
    stepper.finish()
    assert not torch.equal(model.first.weight.grad, before[0])
    torch.testing.assert_close([X, *model.parameters()], given, rtol=0, atol=0)


def test_an_injected_gradient_is_the_one_that_the_optimiser_gets(hold):
    model = make_net()
    inspector, held = hold(model)
    stepper = inspector.open_stepper(held)
    inject(stepper, "gradients/last/bias", 7)
    stepper.finish()
    assert model.last.bias.grad.tolist() == [7, 7, 7]


def test_going_back_withdraws_an_injection(hold):
    model = make_net()
    inspector, held = hold(model)
    before = state(model)
    stepper = inspector.open_stepper(held)
    stepper.go(5)
    inject(stepper, "first/addmm", 1)
    assert [each.name for each in stepper.look()[0].tensors if each.injected] == ["first/addmm:0"]
    stepper.go(1)
    assert not any(each.injected for each in stepper.look()[0].tensors)
    stepper.finish()
    torch.testing.assert_close(state(model), before, rtol=0, atol=0)


def test_a_step_that_a_replay_does_not_reproduce_takes_no_injection(hold):
    model = make_net()
    inspector, held = hold(model)
    model.last.bias.grad.numpy()[:] += 1
    with pytest.raises(Refusal, match="gives last/bias another gradient"):
        inject(inspector.open_stepper(held), "first", 0)


@pytest.mark.parametrize("is_live", [False, True])
def test_a_buffer_that_its_module_replaces_keeps_its_name(hold, is_live):
    class Centre(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("mean", torch.ones(4))

        def forward(self, x):
            self.mean = 0.5 * self.mean + x.mean(0)
            return x - self.mean

    model = nn.Sequential(Centre(), nn.Linear(4, 3))
    trace = hold(model, is_live=is_live)[0].trace(is_incident=False)
    assert named(trace)["0/mean"].outputs[0].tensor.tolist() == [1] * 4
    (end,) = trace.buffers
    assert (end.name, end.owner is model[0].mean) == ("0/mean", True)
    assert torch.equal(end.value.tensor, model[0].mean)
