"""The API's pages tell the truth."""

import re
import subprocess
import sys

from conftest import PATIENCE, ROOT, clean_environment

PAGE = (ROOT / "docs/api.md").read_text()


def test_the_curl_story_prints_what_its_comments_say(server, tmp_path):
    (tmp_path / "trainstop").symlink_to(server.data_dir)
    script = re.search(r"```sh\n(.*?)```", PAGE, re.DOTALL)[1]
    environment = clean_environment(XDG_STATE_HOME=tmp_path)
    printed = subprocess.check_output(["sh", "-ec", script], env=environment, text=True, timeout=PATIENCE)
    assert printed.splitlines() == re.findall(r"^# (.*)", script, re.MULTILINE)


def test_every_status_is_listed_with_its_code():
    header = (ROOT / "base/include/trainstop/error.h").read_text()
    statuses = re.findall(r"^    TSTOP_(\w+) = ([1-9]\d*),", header, re.MULTILINE)
    assert statuses
    for name, number in statuses:
        assert f"| {-32000 - int(number)} | `{name.lower()}` |" in PAGE


def test_the_reference_is_current(tmp_path):
    fresh = tmp_path / "methods.md"
    subprocess.run(
        [sys.executable, "-B", "-m", "protocol.generate", "methods.md", fresh], cwd=ROOT, check=True
    )
    advice = "run: python3 -m protocol.generate methods.md docs/methods.md"
    assert (ROOT / "docs/methods.md").read_text() == fresh.read_text(), advice
