"""Fixtures for holding the real program, which $TRAINSTOP_BIN names, against other frameworks."""

import pytest
import torch
from program import Program

torch.set_num_threads(1)


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the tests marked big_model")


def pytest_runtest_setup(item):
    if item.get_closest_marker("big_model") and not item.config.getoption("--full"):
        pytest.skip("it needs a big model: run scripts/test --full frameworks")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def ours(tmp_path):
    return Program(tmp_path)
