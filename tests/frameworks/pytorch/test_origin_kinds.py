"""Faults of kinds and layouts that the cases lack. Each model fails at its line marked `# culprit`."""

import textwrap
from typing import NamedTuple, Optional

import pytest

PRELUDE = """\
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint

torch.manual_seed(0)
INF, NAN = float("inf"), float("nan")


def train(modules, loss_of, *batch, after_backward=lambda parameters: None):
    parameters = [parameter for module in modules for parameter in module.parameters()]
    optimizer = torch.optim.Adam(parameters)
    loss_of(*batch).backward()
    after_backward(parameters)
    optimizer.step()

"""


class Fault(NamedTuple):
    kind: str
    phase: str
    rows: list
    script: str
    says: Optional[str] = None


FAULTS = {
    "time comes first": Fault("log_of_zero", "forward", [2], """
        rnn, x, weight = nn.GRU(3, 4), torch.rand(6, 6, 3), torch.ones(6, 6, 1)
        weight[4, 2] = 0
        def loss(x, weight):
            return (rnn(x)[0].sigmoid() * weight).log().mean()  # culprit
        train([rnn], loss, x, weight)"""),
    "time comes first, into a fused LSTM": Fault("bad_input", "input", [1], """
        rnn, x = nn.LSTM(3, 4), torch.rand(7, 5, 3)
        x[3, 1, 0] = NAN
        train([rnn], lambda x: rnn(x)[0].mean(), x)  # culprit"""),
    "rows are flattened with time": Fault("division_by_zero", "forward", [3], """
        embed, tokens = nn.Embedding(9, 4, padding_idx=0), torch.randint(1, 9, (5, 7))
        tokens[3, 2] = 0
        def loss(tokens):
            flat = embed(tokens).transpose(0, 1).reshape(-1, 4)
            return (flat / flat.norm(dim=1, keepdim=True)).sum()  # culprit
        train([embed], loss, tokens)"""),
    "rows are chosen by a mask": Fault("out_of_domain", "forward", [6], """
        net, x, y = nn.Linear(3, 1), torch.rand(8, 3), torch.rand(8)
        y[[0, 2]], y[6] = NAN, -1
        def loss(x, y):
            known = ~y.isnan()
            return F.mse_loss(net(x)[known, 0], y[known].sqrt())  # culprit
        train([net], loss, x, y)"""),
    "as many channels as rows": Fault("running_statistics", "forward", [], """
        norm, x = nn.BatchNorm1d(8), torch.rand(8, 8)
        x[:, 5] *= 1e25
        train([norm], lambda x: norm(x).sum(), x)  # culprit"""),
    "missing labels beside a bad one": Fault("bad_input", "input", [5], """
        net, x, y = nn.Linear(3, 2), torch.rand(8, 3), torch.rand(8, 2)
        y[[0, 3], 1], y[5, 0] = NAN, NAN
        def loss(x, y):
            return F.mse_loss(net(x)[:, 0], y[:, 0])  # culprit
        train([net], loss, x, y)"""),
    "an overflow beside a mask": Fault("exp_overflow", "forward", [1], """
        net, x = nn.Linear(4, 4), torch.rand(3, 4, 4)
        x[1, 3] = 1e4
        def loss(x):
            mask = torch.full((4, 4), -INF).triu(1)
            scores = net(x).abs().exp()  # culprit
            return (scores + mask).softmax(-1)[..., 0].sum()
        train([net], loss, x)"""),
    "a mask times zero": Fault("leaked_mask", "forward", [2], """
        net, x, banned = nn.Linear(3, 4), torch.rand(5, 3), torch.zeros(5, 4, dtype=torch.bool)
        banned[2, 1] = True
        def loss(x, banned):
            log_p = net(x).masked_fill(banned, -INF).log_softmax(1)
            return (log_p.exp() * log_p).sum()  # culprit
        train([net], loss, x, banned)"""),
    "the label is a masked class": Fault("leaked_mask", "forward", [2], """
        net, x = nn.Linear(3, 4), torch.rand(5, 3)
        def loss(x, y):
            logits = net(x).masked_fill(torch.arange(4) == 3, -INF)
            return F.cross_entropy(logits, y)  # culprit
        train([net], loss, x, torch.tensor([0, 1, 3, 2, 0]))"""),
    "where drops a NaN": Fault("unselected_branch", "forward", [4], """
        net, x, sign = nn.Linear(3, 1), torch.rand(6, 3), torch.ones(6, 1)
        sign[4] = -1
        def loss(x, sign):
            root = (net(x).exp() * sign).sqrt()  # culprit
            return torch.where(sign > 0, root, 0).sum()
        train([net], loss, x, sign)"""),
    "missing labels are dropped too late": Fault("unselected_branch", "input", [1], """
        net, x, y = nn.Linear(3, 1), torch.rand(6, 3), torch.rand(6, 1)
        y[1] = NAN
        train([net], lambda x, y: ((net(x) - y) ** 2).nanmean(), x, y)  # culprit"""),
    "a hand-written sigmoid": Fault("exp_overflow", "backward", [3], """
        net, x = nn.Linear(3, 2), torch.rand(6, 3)
        x[3] *= 1e4
        def loss(x):
            return (1 / (1 + net(x).abs().exp())).sum()  # culprit
        train([net], loss, x)"""),
    "a sigmoid rounds to one": Fault("log_of_zero", "forward", [0], """
        net, x = nn.Linear(3, 1), torch.rand(6, 3)
        x[0] *= 1e3
        def loss(x):
            return -torch.log(1 - net(x).abs().sigmoid()).mean()  # culprit
        train([net], loss, x)""", "binary_cross_entropy_with_logits"),
    "an epsilon that float16 loses": Fault("division_by_zero", "forward", [2], """
        net, x = nn.Linear(3, 4, bias=False).half(), torch.rand(4, 3).half()
        x[2] = 0
        train([net], lambda x: F.normalize(net(x)).sum(), x)  # culprit""", "1e-12 is 0 in float16"),
    "the spread of one element": Fault("mean_of_nothing", "forward", [], """
        net = nn.Linear(3, 1)
        train([net], lambda x: net(x).std(), torch.rand(1, 3))  # culprit"""),
    "a loss over nothing": Fault("mean_of_nothing", "forward", [], """
        net = nn.Linear(3, 1)
        train([net], lambda x: net(x)[x[:, 0] > 2].mean(), torch.rand(4, 3))  # culprit"""),
    "a buffer is left partly unfilled": Fault("uninitialised", "forward", [], """
        torch.use_deterministic_algorithms(True)
        net = nn.Linear(3, 2)
        def loss(x):
            states = torch.empty(4, 3, 2)  # culprit
            for t in range(2):
                states[:, t] = net(x)
            return states.sum()
        train([net], loss, torch.rand(4, 3))"""),
    "written in place through a view": Fault("division_by_zero", "forward", [1], """
        net, x, size = nn.Linear(3, 4), torch.rand(5, 3), torch.ones(5, 1)
        size[1] = 0
        def loss(x, size):
            boxes = net(x).clone()
            boxes[:, 2:] /= size  # culprit
            return boxes.abs().mean()
        train([net], loss, x, size)"""),
    "under activation checkpointing": Fault("infinite_slope", "backward", [2], """
        net, x = nn.Linear(3, 4, bias=False), torch.rand(4, 3)
        x[2] = 0
        def length(x):
            return net(x).square().sum(1).sqrt()  # culprit
        train([net], lambda x: checkpoint(length, x, use_reentrant=False).sum(), x)"""),
    "after a convolution": Fault("infinite_slope", "backward", [1], """
        net, x = nn.Conv2d(4, 4, 3, bias=False), torch.rand(4, 4, 6, 6)
        x[1] = 0
        train([net], lambda x: F.max_pool2d(net(x), 2).abs().pow(0.5).mean(), x)  # culprit"""),
    "in a Transformer layer": Fault("log_of_zero", "forward", [3], """
        layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
        x, keep = torch.rand(5, 5, 8), torch.ones(5)
        keep[3] = 0
        def loss(x):
            return (layer(x).exp().mean((1, 2)) * keep).log().sum()  # culprit
        train([layer], loss, x)"""),
    "a target too long to align": Fault("out_of_domain", "forward", [1], """
        net, x = nn.Linear(3, 5), torch.rand(3, 4, 3)
        def loss(x, targets):
            return F.ctc_loss(net(x).log_softmax(2).transpose(0, 1), targets, [4] * 3, [2, 6, 2])  # culprit
        train([net], loss, x, torch.randint(1, 5, (3, 6)))"""),
    "gradients are normalised by hand": Fault("optimiser_overflow", "update", [], """
        net = nn.Linear(3, 1)
        def normalise(parameters):
            for parameter in parameters:
                parameter.grad /= parameter.grad.norm()  # culprit
        train([net], lambda x: net(x).sum(), torch.zeros(4, 3), after_backward=normalise)"""),
    "a Python number is NaN": Fault("bad_parameter", "forward", [], """
        net = nn.Linear(3, 1)
        train([net], lambda x: net(x).sum() * NAN, torch.rand(4, 3))  # culprit"""),
    "a mask is made by multiplying": Fault("leaked_mask", "forward", [], """
        net = nn.Linear(3, 3)
        def loss(x):
            mask = torch.ones(3, 3).triu(1) * -INF  # culprit
            return (net(x) + mask).softmax(-1).std()
        train([net], loss, torch.rand(4, 3, 3))"""),
    "a contrastive anchor has no positive": Fault("mean_of_nothing", "forward", [4], """
        net = nn.Linear(3, 4)
        def loss(x, y):
            z = F.normalize(net(x))
            positives = (y[:, None] == y[None]).float() * (1 - torch.eye(5))
            return (((z @ z.T).log_softmax(1) * positives).sum(1) / positives.sum(1)).mean()  # culprit
        train([net], loss, torch.rand(5, 3), torch.tensor([0, 1, 0, 1, 2]))"""),
    "a reduced loss overflows in two rows": Fault("overflow", "forward", [1, 4], """
        net, y = nn.Linear(3, 1), torch.rand(6, 1)
        y[[1, 4]] = 1e30
        train([net], lambda x, y: F.mse_loss(net(x), y), torch.rand(6, 3), y)  # culprit"""),
    "a batch is stacked from windows": Fault("log_of_zero", "forward", [2], """
        embed, text = nn.Embedding(9, 4, padding_idx=0), torch.randint(1, 9, (99,))
        text[45] = 0
        def loss(text):
            x = torch.stack([text[start : start + 8] for start in (0, 20, 40, 60)])
            return embed(x).square().log().mean()  # culprit
        train([embed], loss, text)"""),
    "a batch is folded from a run of tokens": Fault("log_of_zero", "forward", [2], """
        embed, text = nn.Embedding(9, 4, padding_idx=0), torch.randint(1, 9, (99,))
        text[45] = 0
        train([embed], lambda text: embed(text[24:56].view(4, 8)).square().log().mean(), text)  # culprit"""),
    "a lone sample has no rows": Fault("bad_input", "input", [], """
        net, x = nn.Linear(5, 5), torch.rand(5)
        x[3] = NAN
        train([net], lambda x: net(x).sum(), x)  # culprit"""),
    "the data set was spoiled on the way": Fault("bad_input", "input", [3], """
        net, table = nn.Linear(3, 1), torch.rand(40, 3)
        table[19, 0] = 0
        def loss(table):
            logs = table.log()
            return net(logs[16:24]).sum()  # culprit
        train([net], loss, table)""", "took the log of 0"),
    "a sparse gradient": Fault("infinite_slope", "backward", [1], """
        embed = nn.Embedding(9, 4, sparse=True)
        embed.weight.data[7] = 0
        x = torch.tensor([2, 7, 4])
        train([embed], lambda: embed(x).square().sum(1).sqrt().sum())  # culprit"""),
    "a gradient penalty": Fault("infinite_slope", "backward", [2], """
        net = nn.Sequential(nn.Linear(3, 4, bias=False), nn.ReLU(), nn.Linear(4, 1))
        x = torch.randn(4, 3)
        x[2] = 0
        net[0].weight.data[:2] = torch.tensor([[1.0], [-1.0]])
        def loss(x):
            (slope,) = torch.autograd.grad(net(x).sum(), x, create_graph=True)
            return (slope.square().sum(1).sqrt() - 1).square().mean()  # culprit
        train([net], loss, x.requires_grad_())"""),
    "sequences are packed": Fault("bad_input", "input", [2], """
        rnn, x = nn.LSTM(3, 4), torch.rand(4, 7, 3)
        x[2, 1, 0] = NAN
        def loss(x):
            return rnn(nn.utils.rnn.pack_padded_sequence(x, [3, 7, 4, 5], True, False))[1][0].sum()  # culprit
        train([rnn], loss, x)"""),
    "a node gets no messages": Fault("division_by_zero", "forward", [3], """
        net, source, target = nn.Linear(3, 4), torch.arange(8) % 5, torch.tensor([0, 1, 2, 4] * 2)
        def loss(x):
            sums = torch.zeros(5, 4).index_add_(0, target, net(x)[source])
            return (sums / target.bincount()[:, None]).sum()  # culprit
        train([net], loss, torch.rand(5, 3))"""),
    "a bag is empty": Fault("log_of_zero", "forward", [2], """
        bag, keys, offsets = nn.EmbeddingBag(9, 4), torch.arange(9), torch.tensor([0, 3, 5, 5])
        train([bag], lambda *batch: bag(*batch).abs().log().sum(), keys, offsets)  # culprit"""),
    "the loss loops over the rows": Fault("mean_of_nothing", "forward", [3], """
        net, x, keep = nn.Linear(3, 4), torch.rand(5, 6, 3), torch.ones(5, 6, dtype=torch.bool)
        keep[3] = False
        train([net], lambda x: sum(h[k].mean() for h, k in zip(net(x), keep)), x)  # culprit"""),
    "a function chooses a NaN of its own": Fault("out_of_domain", "forward", [2], """
        net, x = nn.Linear(3, 3), torch.eye(3).repeat(4, 1, 1)
        x[2, 0, 0] = -1
        train([net], lambda x: (x + net(x) / 100).logdet().sum(), x)  # culprit"""),
    "a module is lent other weights": Fault("log_of_zero", "forward", [1], """
        net, x = nn.Linear(3, 2), torch.rand(4, 3)
        x[1] = 0
        def loss(x):
            return torch.func.functional_call(net, {"bias": net.bias * 0}, x).abs().log().sum()  # culprit
        train([net], loss, x)"""),
    "the script assigns the gradients": Fault("infinite_slope", "backward", [1], """
        net, x = nn.Linear(3, 2, bias=False), torch.rand(4, 3)
        optimizer, x[1] = torch.optim.Adam(net.parameters()), 0
        loss = net(x).square().sum(1).sqrt().sum()  # culprit
        (net.weight.grad,) = torch.autograd.grad(loss, net.weight)
        optimizer.step()"""),
    "the script assigns finite gradients of a NaN loss": Fault("mean_of_nothing", "forward", [], """
        net = nn.Linear(3, 2, bias=False)
        optimizer = torch.optim.Adam(net.parameters())
        loss = F.cross_entropy(net(torch.rand(4, 3)), torch.full((4,), -100))  # culprit
        net.weight.grad = torch.autograd.grad(loss, net.weight)[0].clamp(-1, 1)
        optimizer.step()"""),
    "the script combines copies of gradients": Fault("infinite_slope", "backward", [1], """
        net, x, copies = nn.Linear(3, 2, bias=False), torch.rand(4, 3), []
        optimizer, x[1] = torch.optim.Adam(net.parameters()), 0
        for loss in (net(x).square().sum(1).sqrt().sum(), net(x).sum()):  # culprit
            optimizer.zero_grad()
            loss.backward()
            copies.append(net.weight.grad.clone())
        net.weight.grad = sum(copies)
        optimizer.step()"""),
    "under autocast": Fault("overflow", "forward", [3], """
        net, x = nn.Linear(3, 4), torch.rand(5, 3)
        x[3] = 1e6
        def loss(x):
            with torch.autocast("cpu", dtype=torch.float16):
                return net(x).float().square().mean()  # culprit
        train([net], loss, x)"""),
    "a gradient's square overflows in Adam": Fault("optimiser_overflow", "update", [], """
        net = nn.Linear(3, 1)
        optimizer = torch.optim.Adam(net.parameters())
        net(torch.rand(4, 3) * 1e25).sum().backward()
        optimizer.step()  # culprit""", "exp_avg_sq"),
    "a batch comes from NumPy": Fault("bad_input", "input", [2], """
        net, table = nn.Linear(3, 1), torch.rand(40, 3).double().numpy()
        table[10, 1] = NAN
        train([net], lambda: net(torch.from_numpy(table[8:16]).float()).sum())  # culprit"""),
    "a batch comes from lists": Fault("log_of_zero", "forward", [1], """
        net, table = nn.Linear(2, 1, bias=False), [[1.0, 2.0], [0.0, 0.0], [3.0, 1.0]]
        train([net], lambda: net(torch.tensor(table)).abs().log().sum())  # culprit"""),
    "a module returns several tensors": Fault("log_of_zero", "forward", [1], """
        class Both(nn.Linear):
            def forward(self, x):
                logs = super().forward(x).abs().log()  # culprit
                return x.sqrt(), logs, logs.sum()
        net, x = Both(3, 2, bias=False), torch.randn(4, 3)
        x[1] = 0
        train([net], lambda x: net(x)[2], x)"""),
    "a generator's fault reaches the critic": Fault("exp_overflow", "forward", [2], """
        maker, critic, scale = nn.Linear(3, 4), nn.Linear(4, 1), torch.ones(6, 1)
        scale[2] = 1e4
        def loss(real):
            fake = (maker(torch.randn(6, 3)).abs() * scale).exp()  # culprit
            return critic(torch.cat([real, fake.detach()])).square().mean()
        train([critic], loss, torch.rand(6, 4))"""),
    "compiled": Fault("infinite_slope", "backward", [1], """
        net, x = nn.Linear(3, 4, bias=False), torch.rand(4, 3)
        x[1] = 0
        def loss(x):
            return net(x).square().sum(1).sqrt().sum()  # culprit
        train([net], torch.compile(loss, backend="aot_eager"), x)"""),
    "a padded sequence in MultiheadAttention": Fault("masked_row", "forward", [2], """
        attend = nn.MultiheadAttention(4, 2)
        x, padding = torch.rand(5, 3, 4), torch.zeros(3, 5, dtype=torch.bool)
        padding[:, 4] = padding[2] = True
        train([attend], lambda x, padding: attend(x, x, x, padding)[0].sum(), x, padding)  # culprit"""),
    "packed sequences": Fault("bad_input", "input", [2], """
        rnn, x = nn.GRU(3, 4, batch_first=True), torch.rand(4, 6, 3)
        x[0, 5], x[2, 1] = NAN, NAN  # The first is padding.
        def loss(x):
            packed = nn.utils.rnn.pack_padded_sequence(x, [3, 6, 4, 2], True, enforce_sorted=False)  # culprit
            return rnn(packed)[1].sum()
        train([rnn], loss, x)"""),
}  # fmt: skip


@pytest.mark.parametrize("name", FAULTS)
def test_the_origin_is_named(run, name):
    fault = FAULTS[name]
    source = PRELUDE + textwrap.dedent(fault.script)
    line = 1 + source[: source.index("# culprit")].count("\n")
    report = run(source).report
    found = report["explanation"]["kind"], report["phase"], report["line"], report["samples"]
    assert found == (fault.kind, fault.phase, line, fault.rows)
    assert fault.says is None or fault.says in report["summary"]


@pytest.mark.parametrize(
    "drop", ["net.zero_grad(set_to_none=False)", "net.weight.grad.zero_()", "net.weight.grad = None"]
)
def test_the_loss_of_assigned_gradients_that_are_dropped_stops_nothing(run, drop):
    source = f"""
        net = nn.Linear(3, 2, bias=False)
        optimizer = torch.optim.Adam(net.parameters())
        (net.weight.grad,) = torch.autograd.grad(net(torch.full((4, 3), NAN)).sum(), net.weight)
        {drop}
        optimizer.step()"""
    script = run(PRELUDE + textwrap.dedent(source))
    assert (script.status, script.report) == (0, None)
