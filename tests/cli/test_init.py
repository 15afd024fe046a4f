"""`trainstop init`: what it makes of a user's data, and that the spec it writes learns."""

import csv
import io
import json
import random

import jsonschema
import pytest
from PIL import Image

TOWNS = {"Köln": 60_000, "Bonn": 20_000, "St. Augustin": -40_000}


def houses(count=200, seed=1):
    draw = random.Random(seed)
    for number in range(count):
        area, town = round(draw.uniform(40, 200), 1), draw.choice(list(TOWNS))
        yield {
            "House ID": 7000 + 3 * number,
            "Area (m²)": area,
            "Town": town,
            "Listed": f"{draw.randint(1, 28):02}/{draw.randint(1, 12):02}/2024",
            "Notes": f'Seen by "agent {number}";\ncall back',
            "Country": "DE",
            "Price": round(100_000 + 2000 * area + TOWNS[town] + draw.gauss(0, 3000)),
        }


def save(path, rows, encoding="utf-8", above="", **dialect):
    rows = list(rows)
    with path.open("w", encoding=encoding, newline="") as file:
        file.write(above)
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def in_german(row):
    return {
        **row,
        "Area (m²)": str(row["Area (m²)"]).replace(".", ","),
        "Price": f"{row['Price']:,} €".replace(",", "."),
    }


@pytest.fixture
def init(trainstop, tmp_path):
    """init(data, *flags) gives the spec and what was said. It writes model.json, in place of any before."""

    def run(data, *flags):
        spec = tmp_path / "model.json"
        spec.unlink(missing_ok=True)
        finished = trainstop("init", data, "--output", spec, *flags)
        assert finished.returncode == 0, finished.stderr
        written = json.loads(spec.read_text())
        jsonschema.validate(written, json.loads((tmp_path / written["$schema"]).read_text()))
        return written, finished.stdout

    return run


@pytest.fixture
def train(trainstop, tmp_path):
    def run():
        finished = trainstop("train", tmp_path / "model.json", "--json")
        assert finished.returncode == 0, finished.stderr
        return json.loads(finished.stdout.splitlines()[-1])["evaluation"]

    return run


def test_each_column_gets_a_role_and_is_accounted_for(init, tmp_path):
    rows = list(houses())
    spec, said = init(save(tmp_path / "houses.csv", rows))
    features = spec["input"]["features"]
    assert list(features) == ["numbers", "which_town", "label"]
    assert features["numbers"]["columns"] == ["Area (m²)", "Listed"]
    assert features["numbers"]["mean"][0] == pytest.approx(sum(r["Area (m²)"] for r in rows) / 200, abs=0.01)
    assert features["which_town"]["vocabulary"] == sorted(TOWNS)
    assert features["label"]["key"] == "Price"
    assert (spec["input"]["train"], spec["input"]["dates"]) == ("houses.csv", "dmy")
    for part in (
        "left out: an id",
        "left out: free text",
        "left out: always the same",
        '"Price", by regression',
    ):
        assert part in said


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_german_export_gives_the_same_features_and_model(init, tmp_path, encoding):
    plain, _ = init(save(tmp_path / "houses.csv", houses()))
    above = "Häuser 2024;;\r\n;;\r\n"
    german, said = init(
        save(tmp_path / "houses.csv", map(in_german, houses()), encoding, above, delimiter=";")
    )
    assert german["input"].pop("encoding", None) == ("windows-1252" if encoding == "cp1252" else None)
    assert german == plain
    assert "header on line 3, with decimal commas" in said


def test_a_table_with_gaps_trains_and_predicts_on_one_saved_another_way(init, train, trainstop, tmp_path):
    rows = list(houses())
    rows[3]["Price"], rows[4]["Price"], rows[5]["Area (m²)"], rows[6]["Town"] = "", "on request", "n/a", ""
    _, said = init(save(tmp_path / "houses.csv", rows))
    assert '"on request" on line 10 is no number; rows without it are left out (2)' in said
    assert train()["mean_absolute_error"] < 12_000  # always guessing the mean gives 85,000

    new = list(houses(20, seed=2))
    columns = ("Listed", "Town", "Area (m²)")
    other = ({name.upper().replace(" ", "_"): in_german(row)[name] for name in columns} for row in new)
    finished = trainstop(
        "predict",
        tmp_path / "model.json",
        "--input",
        save(tmp_path / "new.csv", other, "utf-16", delimiter=";"),
    )
    assert finished.returncode == 0, finished.stderr
    predicted = [float(row["predicted_price"]) for row in csv.DictReader(io.StringIO(finished.stdout))]
    assert predicted == pytest.approx([row["Price"] for row in new], abs=20_000)


@pytest.mark.parametrize("towns", [2, 3])
def test_a_label_of_words_trains_a_classifier(init, train, tmp_path, towns):
    rows = [row for row in houses(400) if row["Town"] in list(TOWNS)[:towns]]
    rows[0]["Town"] = rows[0]["Town"].replace("n", "N")
    spec, _ = init(save(tmp_path / "houses.csv", rows), "--label", "town", "--exclude", "listed")
    assert len(spec["input"]["features"]["label"]["vocabulary"]) == towns
    assert spec["input"]["features"]["numbers"]["columns"] == ["Area (m²)", "Price"]
    assert train()["accuracy"] > 0.95


@pytest.mark.parametrize(
    ("name", "values", "flags", "classes"),
    [
        ("sold", 2, (), ["0", "1"]),
        ("rooms", 3, (), None),
        ("rooms", 3, ("--task", "classification"), ["0", "1", "2"]),
        ("class", 11, (), [str(n) for n in range(11)]),
    ],
)
def test_whole_numbers_are_classes_by_their_count_or_name(init, tmp_path, name, values, flags, classes):
    spec, _ = init(save(tmp_path / "t.csv", ({"x": n * n, name: n % values} for n in range(40))), *flags)
    assert spec["input"]["features"]["label"].get("vocabulary") == classes


def test_names_that_formulas_could_not_hold_stay_text(init, train, tmp_path):
    names = ["色", "a b", "a-b!", 'x"\\ \x1b[31m', "label"]
    rows = (
        {name: "ab"[n >> bit & 1] for bit, name in enumerate(names[:-1])} | {"label": n & 1}
        for n in range(64)
    )
    spec, said = init(save(tmp_path / "it's [1].csv", rows))
    assert [feature["key"] for feature in spec["input"]["features"].values()] == names
    assert "\x1b" not in said
    assert train()["accuracy"] == 1


def test_a_value_with_two_meanings_stops_init_until_a_flag_settles_it(init, trainstop, tmp_path):
    data = save(tmp_path / "t.csv", ({"x": f"{n * n + 1}.500", "y": n * 7} for n in range(12)), delimiter=";")
    refused = trainstop("init", data, "--output", tmp_path / "model.json")
    assert refused.returncode == 1
    assert 't.csv: line 2: column "x" has "1.500"' in refused.stderr
    assert "--decimal-mark" in refused.stderr
    assert not (tmp_path / "model.json").exists()
    spec, _ = init(data, "--decimal-mark", ",")
    assert spec["input"]["decimal_mark"] == ","
    assert spec["input"]["features"]["numbers"]["mean"][0] > 1000


@pytest.mark.parametrize(
    ("count", "flags", "cause"),
    [
        (5, (), "5 rows"),
        (50, ("--label", "Prize"), 'Did you mean "Price"?'),
        (50, ("--label", "Notes"), "too many different values"),
        (50, ("--label", "Country"), "always the same"),
        (50, ("--label", "Town", "--task", "regression"), "regression needs numbers"),
    ],
)
def test_what_cannot_be_learnt_is_refused_with_the_cause(trainstop, tmp_path, count, flags, cause):
    refused = trainstop(
        "init", save(tmp_path / "t.csv", houses(count)), "-o", tmp_path / "model.json", *flags
    )
    assert refused.returncode == 1
    assert cause in refused.stderr


def test_a_spec_that_would_not_load_is_not_left_behind(trainstop, tmp_path):
    data = save(tmp_path / "t.csv", ({"x" * 2**20: n * n, "y": n % 2} for n in range(10)))
    refused = trainstop("init", data, "-o", tmp_path / "model.json")
    assert refused.returncode == 1
    assert "no spec can be made" in refused.stderr
    assert not (tmp_path / "model.json").exists()


def test_nothing_is_overwritten_and_no_other_model_is_resumed(init, trainstop, tmp_path):
    data = save(tmp_path / "houses.csv", houses())
    (tmp_path / "model-model").mkdir()
    (tmp_path / "spec.schema.json").write_text("{}")
    spec, _ = init(data)
    assert spec["config"]["model_dir"] == "model-model-2"
    refused = trainstop("init", data, "--output", tmp_path / "model.json", "--label", "Town")
    assert refused.returncode == 1
    assert "exists already" in refused.stderr
    assert json.loads((tmp_path / "model.json").read_text()) == spec
    assert (tmp_path / "spec.schema.json").read_text() == "{}"


@pytest.mark.long
def test_a_folder_of_pictures_trains_a_classifier(init, train, trainstop, tmp_path):
    draw = random.Random(1)
    for channel, name in enumerate(["red", "green"]):
        (tmp_path / "pictures" / name).mkdir(parents=True)
        for number in range(15):
            colour = tuple(draw.randint(0, 100) + 150 * (c == channel) for c in range(3))
            Image.new("RGB", (128, 8), colour).save(tmp_path / "pictures" / name / f"{number}.png")
    spec, _ = init(tmp_path / "pictures")
    assert (spec["input"]["width"], spec["input"]["height"]) == (32, 2)
    assert spec["input"]["features"]["label"]["vocabulary"] == ["green", "red"]
    assert train()["accuracy"] == 1
    picture = tmp_path / "pictures/red/3.png"
    row = json.loads(trainstop("predict", tmp_path / "model.json", "--input", picture, "--json").stdout)
    assert (row["file"], row["predicted_class"]) == (str(picture), "red")
