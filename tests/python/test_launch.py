"""python -m trainstop, held against plain python. No framework is needed for that."""

import json
import math
import os
import signal
import subprocess
import sys
import textwrap
import zipfile

import pytest
from conftest import PATIENCE, ROOT, clean_environment

from trainstop.launch.options import parse_duration, parse_size

UNDER = ["-m", "trainstop"]
EXEC = [*UNDER, "exec", "--", sys.executable]

SURROUNDINGS = """
import atexit, os, pickle, signal, sys, threading
class Config: pass
names = {key: type(value).__name__ if key == "__loader__" else str(value) for key, value in globals().items()}
print(sorted((key, value.split(" loader=")[0]) for key, value in names.items()))
print(sys.argv, sys.path, os.getcwd(), sys.stdin.read(), threading.active_count())
print([signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGPIPE)])
print([name for name in ("numpy", "google.protobuf.message", "websocket", "torch") if name in sys.modules])
atexit.register(lambda: print(len(pickle.dumps(Config()))))
"""

ENDINGS = {
    "done": ("print('done')", 0, ""),
    "sys.exit()": ("sys.exit()", 0, ""),
    "sys.exit(7)": ("sys.exit(7)", 7, "the script exited with status 7"),
    "sys.exit(text)": ("sys.exit('no data')", 1, "no data"),
    "a caught exit": ("try: sys.exit(7)\nexcept SystemExit: pass", 0, ""),
    "an error": ("def f(): raise ValueError('bad') from KeyError(1)\nf()", 1, "ValueError: bad"),
    "its own hook": ("sys.excepthook = lambda *a: print(a[2].tb_lineno)\n1 / 0", 1, "ZeroDivisionError"),
    "Ctrl-C": ("os.kill(os.getpid(), 2)", 130, "interrupted by Ctrl-C"),
}


@pytest.fixture
def python(tmp_path):
    """python(*arguments, **environment) gives the status, stdout and stderr."""

    def run(*arguments, **variables):
        finished = subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=tmp_path,
            env=clean_environment(**{"PYTHONPATH": ROOT / "python", **variables}),
            input="typed",
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        return finished.returncode, finished.stdout, finished.stderr

    return run


@pytest.fixture
def write(tmp_path):
    def make(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return name

    return make


@pytest.mark.parametrize(
    "target", [["src/train.py"], ["link.py"], ["-m", "src.train"], ["src"], ["app.zip"]], ids=" ".join
)
def test_a_script_sees_what_it_would_without_us(python, write, tmp_path, target):
    write("src/train.py", SURROUNDINGS)
    write("src/__main__.py", SURROUNDINGS)
    (tmp_path / "link.py").symlink_to("src/train.py")
    with zipfile.ZipFile(tmp_path / "app.zip", "w") as archive:
        archive.writestr("__main__.py", SURROUNDINGS)
    words = [*target, "--paused", "--", "-h", "", "a b", "exec"]
    alone = python(*words)
    assert alone[0] == 0
    assert python(*UNDER, "--on-nan", "stop", *words) == alone
    assert python(*EXEC, *words) == alone


def test_a_leading_double_dash_belongs_to_the_script(python, write):
    script = write("train.py", "import sys; print(sys.argv)")
    assert python(*UNDER, script, "--", "x")[1] == "['train.py', '--', 'x']\n"


@pytest.mark.parametrize(
    "source",
    [
        *(f"import os, sys\n{source}\n".encode() for source, _, _ in ENDINGS.values()),
        b"raise SystemExit(300)",
        b"import os; os.kill(os.getpid(), 15)",
        b"def f(:\n",
        b"\xef\xbb\xbfprint('caf\xc3\xa9')\r\nprint(2)\r\n",
        b"# coding: latin-1\nprint(ascii('caf\xe9'))",
        b"def f(x: int): pass\nprint(f.__annotations__)",
    ],
)
def test_output_tracebacks_and_exit_status_are_as_without_us(python, write, source):
    script = write("train.py", source)
    assert python(*UNDER, script) == python(script)


@pytest.mark.parametrize("launcher", [UNDER, []], ids=["launched", "attached"])
@pytest.mark.parametrize(("source", "status", "message"), ENDINGS.values(), ids=ENDINGS)
def test_the_probe_learns_how_the_script_ended(python, write, launcher, source, status, message):
    watch = (
        "from trainstop.launch.ending import at_exit\nat_exit(lambda e: print('END', e.status, e.message))"
    )
    ended, out, _ = python(*launcher, write("train.py", f"import os, sys\n{watch}\n{source}\n"))
    assert out.splitlines()[-1].startswith(f"END {status} {message}")
    assert ended == (-signal.SIGINT if status == 130 else status)


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_each_process_hears_only_of_its_own_end(python, write, method):
    script = """
        import multiprocessing, sys
        from trainstop.launch.ending import at_exit
        def work(status):
            at_exit(lambda end: print("child", end.status, flush=True))
            if status:
                sys.exit(status)
        if __name__ == "__main__":
            at_exit(lambda end: print("parent", end.status))
            for status in 0, 3:
                child = multiprocessing.get_context(sys.argv[1]).Process(target=work, args=[status])
                child.start()
                child.join()
    """
    assert python(*UNDER, write("train.py", script), method) == (0, "child 0\nchild 3\nparent 0\n", "")


def test_a_file_in_the_working_directory_does_not_stand_in_for_our_imports(python, write):
    write("argparse.py", "raise SystemExit('the wrong one')")
    assert python(*UNDER, write("src/train.py", "print('ran')")) == (0, "ran\n", "")


def test_options_reach_every_descendant_with_their_paths_in_full(python, write, tmp_path):
    show = "from trainstop.launch.options import *; print(json.dumps(vars(Options.current())))"
    write("inner.py", f"import json, os; os.chdir('/')\n{show}")
    write("policy.json", "{}")
    flags = ["--paused", "exec", "--pause-timeout=never", "--policy", "policy.json", "--report", "out/r.json"]
    _, out, _ = python(*UNDER, *flags, "--", "sh", "-c", f"{sys.executable} inner.py; true")
    options = json.loads(out)
    assert (options["name"], options["paused"], options["pause_timeout"]) == ("inner", True, math.inf)
    assert (options["policy"], options["report"]) == (f"{tmp_path}/policy.json", f"{tmp_path}/out/r.json")


def test_exec_keeps_the_users_own_sitecustomize(python, write, tmp_path):
    write("mine/sitecustomize.py", "MARK = 'mine'")
    script = write(
        "train.py", "import sitecustomize, sys; print(sitecustomize.MARK, 'trainstop' in sys.modules)"
    )
    path = os.pathsep.join([str(ROOT / "python"), str(tmp_path / "mine")])
    assert python(*EXEC, script, PYTHONPATH=path) == (0, "mine True\n", "")


def test_exec_says_when_python_will_not_load_the_probe(python):
    assert "UNGUARDED" in python(*EXEC, "-uI", "-c", "pass")[2]
    assert python(*EXEC, "-u", "-c", "pass", "-I") == (0, "", "")


@pytest.mark.parametrize("launcher", [UNDER, EXEC], ids=["script", "exec"])
def test_a_framework_that_cannot_be_hooked_costs_one_warning(python, write, launcher):
    write("torch/__init__.py", "ANSWER = 42")
    script = """
        import importlib.util
        importlib.util.find_spec("torch")
        import torch
        print(torch.ANSWER, type(torch.__loader__).__name__, type(torch.__spec__.loader).__name__)
    """
    write("train.py", script)
    status, out, errors = python(*launcher, "train.py")
    assert (status, out) == (0, "42 SourceFileLoader SourceFileLoader\n")
    (warning,) = errors.splitlines()
    assert "UNGUARDED" in warning
    assert python(*launcher, "train.py", TRAINSTOP="Off") == (0, out, "")


def test_a_broken_framework_fails_with_its_own_error(python, write):
    write("torch.py", "raise ImportError('no libcuda')")
    status, _, errors = python(*UNDER, write("train.py", "import torch"))
    assert (status, errors.splitlines()[-1]) == (1, "ImportError: no libcuda")
    assert "trainstop:" not in errors


def test_an_earlier_report_does_not_outlast_a_healthy_run(python, write, tmp_path):
    assert python(*UNDER, "--report", write("report.json", "{}"), write("train.py", ""))[0] == 0
    assert not (tmp_path / "report.json").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "name a script"),
        (["exec", "--"], "name a command"),
        (["exec", "--", "./absent"], 'cannot run "./absent"'),
        (["absent.py"], "cannot read the script absent.py"),
        (["sh", "-c", "true"], "python -m trainstop exec -- sh"),
        (["--pause", "train.py"], "--pause"),
        (["--on-nan", "ignore", "train.py"], "invalid choice"),
        (["--pause-timeout", "soon", "train.py"], 'or never; not "soon"'),
        (["--snapshot-memory", "lots", "train.py"], "takes a size"),
        (["--policy", "absent.json", "train.py"], "no policy file absent.json"),
        (["--policy", '{"nan": "rewnd 3"}', "train.py"], '"rewnd 3" is no action'),
        (["--policy", "train.py", "train.py"], "not valid JSON"),
        (["--report", ".", "train.py"], "names a folder"),
        (["--report", "train.py", "train.py"], "is not a report"),
        (["--report", "train.py/r.json", "train.py"], "cannot write"),
    ],
)
def test_wrong_usage_is_told_before_the_script_starts(python, write, tmp_path, words, cause):
    write("train.py", "print('ran')")
    status, out, errors = python(*UNDER, *words)
    assert (status, out) == (2, "")
    assert cause in errors
    assert (tmp_path / "train.py").exists()


def test_times_and_sizes_are_read_as_the_c_program_reads_them():
    times = {"90": 90, "1h30m": 5400, "2MIN": 120, "250ms": 0.25, "1.5d": 129600, "Never": math.inf}
    assert {text: parse_duration(text) for text in times} == times
    sizes = {"1024": 1024, "500MiB": 500 << 20, "8g": 8 << 30, "1.5KB": 1536, "off": 0}
    assert {text: parse_size(text) for text in sizes} == sizes
    for text in ["", "0", "-1s", "1h30", "nan", "1e999", "5 m"]:
        with pytest.raises(ValueError, match="takes a time"):
            parse_duration(text)
