"""What `pip install ./python` gives."""

import ast
import shutil
import subprocess
import sys
import zipfile

import pytest
from conftest import ROOT, clean_environment

SOURCES = ROOT / "python"
LITTER = shutil.ignore_patterns("__pycache__", "build", "*.egg-info", ".*")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The folder into which the wheel has been unpacked."""
    folder = tmp_path_factory.mktemp("package")
    shutil.copytree(SOURCES, folder / "source", ignore=LITTER)
    build = "from setuptools import build_meta; build_meta.build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=folder / "source", check=True, capture_output=True)
    (wheel,) = folder.glob("trainstop-*-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "installed")
    return folder / "installed"


def python(installed, *arguments):
    env = clean_environment(PYTHONPATH=installed, PYTHONDONTWRITEBYTECODE=1)
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, cwd=installed.parent, env=env, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def test_the_wheel_holds_every_file_of_the_package(installed):
    def files(folder):
        paths = (folder / "trainstop").rglob("*")
        return {str(path.relative_to(folder)) for path in paths if path.is_file() and path.suffix != ".pyc"}

    assert files(installed) == files(SOURCES) >= {"trainstop/py.typed", "trainstop/wire/pb.pyi"}


def test_exec_reaches_an_interpreter_that_lacks_the_package(installed):
    code = "import sys; print(sys.modules['trainstop'].__file__)"
    only_ours = f'PYTHONPATH="${{PYTHONPATH%%:*}}" "{sys.executable}" -c "{code}"'
    assert python(installed, "-m", "trainstop", "exec", "--", "sh", "-c", only_ours).startswith(
        str(installed)
    )


def test_only_the_pytorch_folder_imports_a_framework(installed):
    """It also shows that each of those modules loads on this Python, with these libraries."""
    code = """if True:
        import importlib, pkgutil, sys, trainstop
        print(sorted({"numpy", "google.protobuf.message", "websocket"} & set(sys.modules)))
        sys.modules["torch"] = None
        for module in pkgutil.walk_packages(trainstop.__path__, "trainstop."):
            if not module.name.startswith("trainstop.pytorch"):
                importlib.import_module(module.name)
    """
    assert python(installed, "-c", code) == "[]\n"


def test_every_file_is_python_3_8():
    for path in (SOURCES / "trainstop").rglob("*.py"):
        assert isinstance(ast.parse(path.read_bytes(), str(path), feature_version=(3, 8)), ast.Module)
