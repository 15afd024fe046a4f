"""Convolution, pooling and upsampling against PyTorch's, in values and gradients."""

import pytest
import torch
from torch.nn import functional as F
from torch.testing import assert_close


def convolution(formula, x, weights, theirs):
    return pytest.param(formula, x, weights, theirs, id=formula)


def plain(formula, x, theirs):
    return convolution(formula, x, None, theirs)


# Shapes and functions are PyTorch's, with channels first.
CASES = [
    convolution(
        "conv(a, 70, 3, padding='same')",
        (3, 19, 17, 21),
        (70, 19, 3, 3),
        lambda x, w: F.conv2d(x, w, padding=1),
    ),
    convolution(
        "conv(a, 5, [4, 3], strides=2, padding='same')",
        (2, 3, 9, 8),
        (5, 3, 4, 3),
        lambda x, w: F.conv2d(F.pad(x, (0, 1, 1, 2)), w, stride=2),
    ),
    convolution(
        "conv(a, 12, [2, 3], strides=[3, 2], pads=[2, 1], dilation=[2, 3], groups=2)",
        (2, 6, 11, 13),
        (12, 3, 2, 3),
        lambda x, w: F.conv2d(x, w, None, (3, 2), (2, 1), (2, 3), 2),
    ),
    convolution(
        "conv(a, 40, 3, pads=1, groups=40)",
        (2, 40, 7, 6),
        (40, 1, 3, 3),
        lambda x, w: F.conv2d(x, w, padding=1, groups=40),
    ),
    convolution(
        "conv(a, 4, 3, pads=[4, 0], dilation=2)",
        (2, 3, 20),
        (4, 3, 3),
        lambda x, w: F.conv1d(F.pad(x, (4, 0)), w, dilation=2),
    ),
    convolution(
        "conv_transpose(a, 20, 4, strides=2, padding='same')",
        (3, 33, 13, 15),
        (33, 20, 4, 4),
        lambda x, w: F.conv_transpose2d(x, w, stride=2, padding=1),
    ),
    convolution(
        "conv_transpose(a, 6, [3, 2], [2, 3], pads=[1, 0], dilation=2, groups=2, output_padding=[1, 2])",
        (2, 4, 5, 4),
        (4, 3, 3, 2),
        lambda x, w: F.conv_transpose2d(x, w, None, (2, 3), (1, 0), (1, 2), 2, 2),
    ),
    plain("max_pool(relu(a), 2)", (2, 35, 9, 8), lambda x: F.max_pool2d(x.relu(), 2)),
    plain(
        "max_pool(a, 3, 2, pads=1, ceil_mode=True)",
        (2, 20, 50, 42),
        lambda x: F.max_pool2d(x, 3, 2, 1, ceil_mode=True),
    ),
    plain("max_pool(a, 3, 1, pads=1, dilation=2)", (2, 3, 11), lambda x: F.max_pool1d(x, 3, 1, 1, 2)),
    plain(
        "average_pool(a, 3, 2, pads=1)",
        (2, 20, 50, 42),
        lambda x: F.avg_pool2d(x, 3, 2, 1, count_include_pad=False),
    ),
    plain(
        "average_pool(a, [3, 2], 2, pads=1, ceil_mode=True, count_include_pad=True)",
        (2, 3, 8, 5),
        lambda x: F.avg_pool2d(x, (3, 2), 2, 1, ceil_mode=True),
    ),
    plain("upsample(a, [2, 3])", (2, 17, 4, 5), lambda x: F.interpolate(x, scale_factor=(2, 3))),
    plain("upsample(a, size=[7, 3])", (2, 3, 4, 5), lambda x: F.interpolate(x, (7, 3))),
    plain(
        "upsample(a, 2, 'bilinear')",
        (2, 20, 50, 42),
        lambda x: F.interpolate(x, scale_factor=2, mode="bilinear"),
    ),
    plain(
        "upsample(a, size=[9, 4], method='bilinear', align_corners=True)",
        (2, 3, 4, 5),
        lambda x: F.interpolate(x, (9, 4), mode="bilinear", align_corners=True),
    ),
]


def channels_last(x):
    return x.movedim(1, -1).contiguous()


def as_kernel(weights):
    return weights.movedim((0, 1), (-1, -2))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize(("formula", "x_shape", "weights_shape", "theirs"), CASES)
def test_values_and_gradients_are_pytorchs(ours, formula, x_shape, weights_shape, theirs, dtype):
    inputs = [(4 * torch.randn(x_shape, dtype=dtype)).round().div(4).requires_grad_()]  # so with ties
    if weights_shape:
        inputs.append(torch.randn(weights_shape, dtype=dtype, requires_grad=True))
    y = theirs(*inputs)
    dy = torch.randn_like(y)
    y.backward(dy)

    names = [("a/Variable", channels_last), ("y/weights/Variable", as_kernel)]
    variables = {name: form(x) for (name, form), x in zip(names, inputs, strict=False)}
    expected = {name: form(x.grad) for (name, form), x in zip(names, inputs, strict=False)}
    shape = list(variables["a/Variable"].shape)
    model = {"a": f"variable({shape})", "y": formula, "loss": "sum(y * dy)"}
    model["result"] = "y + 0 * dy"  # which gives it the batch of the data
    features = {"dy": channels_last(dy)}
    tolerance = dict.fromkeys(["rtol", "atol"], 2e-4 if dtype == torch.float32 else 1e-11)
    assert_close(ours.predict(model, features, variables, "result"), channels_last(y), **tolerance)
    assert_close(ours.gradients(model, features, variables)[1], expected, **tolerance)
