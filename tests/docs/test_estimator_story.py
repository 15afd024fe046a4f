"""Replays the story of docs/estimator.md."""

import csv
import os
import re
import shutil
import subprocess

import pytest
from conftest import PATIENCE, PROGRAM, ROOT, clean_environment
from test_tutorial import is_shown_as

PAGE = (ROOT / "docs/estimator.md").read_text()


def exchanges():
    """Each command, with the lines that the page shows below it."""
    script = "".join(re.findall(r"```console\n(.*?)```", PAGE, re.DOTALL))
    return [(lines[0], lines[1:]) for lines in map(str.splitlines, re.split(r"(?m)^\$ ", script)[1:])]


def test_the_story_leads_from_a_spreadsheet_to_good_predictions(tmp_path):
    shutil.copytree(ROOT / "examples/houses", tmp_path, dirs_exist_ok=True)
    assert (
        (tmp_path / "houses.csv")
        .read_text("utf-8-sig")
        .startswith(re.search(r"```csv\n(.*?)```", PAGE, re.DOTALL)[1])
    )
    environment = clean_environment(PATH=f"{PROGRAM.parent}:{os.environ['PATH']}")
    for command, shown_lines in exchanges():
        printed = subprocess.check_output(
            ["sh", "-ec", command], cwd=tmp_path, env=environment, text=True, timeout=PATIENCE
        )
        lines = iter(printed.splitlines())
        for shown in shown_lines:
            assert any(is_shown_as(line, shown) for line in lines), f"{command}\nlacks: {shown}\n{printed}"

    # The table's prices are this formula plus noise.
    def price(town, area, rooms, garden):
        return (area * 2100 + rooms * 4000 + garden * 15000) * {"Aston": 1, "Brück": 1.3, "Carlow": 0.8}[town]

    wanted = [price("Carlow", 137.3, 4, True), price("Aston", 88, 4, False), price("Aston", 100, 2, True)]
    rows = csv.DictReader((tmp_path / "prices.csv").read_text().splitlines())
    assert [float(row["predicted_price"]) for row in rows] == pytest.approx(wanted, rel=0.08)


def test_every_link_of_the_manual_leads_to_a_page_and_a_heading():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                slugs = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
                assert anchor in slugs, f"{page.name} links to {path}#{anchor}"
