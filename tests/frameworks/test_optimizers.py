"""Optimisers, clipping and schedules against PyTorch's and Hugging Face's, in float64."""

from functools import partial

import pytest
import torch
from torch import optim
from torch.optim import lr_scheduler
from torch.testing import assert_close
from transformers import optimization

STEPS, RATE = 12, 0.05
MODEL = {"hidden": "dense(x, 4, activation='tanh')", "y": "dense(hidden, 2)", "loss": "mean(square(y - 1))"}
SHAPES = {"hidden/weights": (3, 4), "hidden/biases": (4,), "y/weights": (4, 2), "y/biases": (2,)}


class BertAdam(optim.Optimizer):
    """Adam without bias correction and with decoupled decay, which PyTorch lacks."""

    def __init__(self, groups, lr):
        super().__init__(groups, {"lr": lr, "weight_decay": 0.01})

    @torch.no_grad()
    def step(self):
        for group in self.param_groups:
            for w in group["params"]:
                state = self.state[w]
                state["m"] = 0.9 * state.get("m", 0) + 0.1 * w.grad
                state["v"] = 0.999 * state.get("v", 0) + 0.001 * w.grad**2
                w -= group["lr"] * (state["m"] / (state["v"].sqrt() + 1e-6) + group["weight_decay"] * w)


def assert_trains_alike(ours, train, make, make_schedule=None, clip=None, no_decay=(), frozen=()):
    x = torch.randn(8, 3, dtype=torch.float64)
    variables = {f"{name}/Variable": torch.randn(shape, dtype=x.dtype) for name, shape in SHAPES.items()}
    training = ours.train(MODEL, {"x": x}, variables, STEPS, train, {"learning_rate": RATE})

    trained = {name: w.requires_grad_() for name, w in variables.items() if not name.startswith(frozen)}
    groups = [
        {"params": [w], **({"weight_decay": 0} if name.endswith(no_decay) else {})}
        for name, w in trained.items()
    ]
    optimizer = make(groups, lr=RATE)
    schedule = make_schedule and make_schedule(optimizer)
    w1, b1, w2, b2 = variables.values()
    for _ in range(STEPS):
        optimizer.zero_grad()
        (torch.tanh(x @ w1 + b1) @ w2 + b2 - 1).square().mean().backward()
        if clip:
            torch.nn.utils.clip_grad_norm_(trained.values(), clip)
        optimizer.step()
        if schedule:
            schedule.step()
    assert_close({name: training.variables[name] for name in variables}, variables, rtol=1e-11, atol=1e-13)


OPTIMIZERS = {
    "sgd": optim.SGD,
    "sgd(weight_decay=0.1)": partial(optim.SGD, weight_decay=0.1),
    "sgd(momentum=0.9)": partial(optim.SGD, momentum=0.9),
    "sgd(0.9, nesterov=True, weight_decay=0.1)": partial(
        optim.SGD, momentum=0.9, nesterov=True, weight_decay=0.1
    ),
    "adam": optim.Adam,
    "adam(0.8, 0.9, 1e-3, weight_decay=0.1)": partial(
        optim.Adam, betas=(0.8, 0.9), eps=1e-3, weight_decay=0.1
    ),
    "adamw": optim.AdamW,
    "rmsprop": optim.RMSprop,
    "rmsprop(0.9, 1e-3, momentum=0.5, weight_decay=0.1)": partial(
        optim.RMSprop, alpha=0.9, eps=1e-3, momentum=0.5, weight_decay=0.1
    ),
}


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_an_optimiser_ends_with_pytorchs_weights(ours, optimizer):
    assert_trains_alike(ours, {"optimizer": optimizer}, OPTIMIZERS[optimizer])


@pytest.mark.parametrize(
    ("name", "make"), [("sgd", optim.SGD), ("adamw", optim.AdamW), ("rmsprop", optim.RMSprop)]
)
def test_clipping_decay_and_frozen_variables_combine_as_in_pytorch(ours, name, make):
    optimizer = f"{name}(weight_decay=0.2, no_decay='.*/biases/', clip_norm=0.5, frozen=['hidden/weights'])"
    assert_trains_alike(
        ours,
        {"optimizer": optimizer},
        partial(make, weight_decay=0.2),
        clip=0.5,
        no_decay="biases/Variable",
        frozen="hidden/weights",
    )


def test_berts_adam_clips_and_spares_biases_by_default(ours):
    assert_trains_alike(ours, {"optimizer": "bert_adam"}, BertAdam, clip=1, no_decay="biases/Variable")


SCHEDULES = {
    "constant(4)": partial(optimization.get_constant_schedule_with_warmup, num_warmup_steps=4),
    "linear(3, 10)": partial(
        optimization.get_linear_schedule_with_warmup, num_warmup_steps=3, num_training_steps=10
    ),
    "cosine(3)": partial(
        optimization.get_cosine_schedule_with_warmup, num_warmup_steps=3, num_training_steps=STEPS
    ),
    "cosine(factor=0.1)": partial(lr_scheduler.CosineAnnealingLR, T_max=STEPS, eta_min=0.1 * RATE),
    "exponential(0.81, 2)": partial(lr_scheduler.ExponentialLR, gamma=0.9),
    "exponential(0.5, 5, staircase=True)": partial(lr_scheduler.StepLR, step_size=5, gamma=0.5),
    "piecewise([3, 7], [0.1, 0.01])": partial(lr_scheduler.MultiStepLR, milestones=[3, 7]),
}


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_schedule_gives_its_peers_rates(ours, schedule):
    assert_trains_alike(ours, {"optimizer": "adamw", "schedule": schedule}, optim.AdamW, SCHEDULES[schedule])
