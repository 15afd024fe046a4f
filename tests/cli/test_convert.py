"""`trainstop convert`. tests/frameworks/test_wordpiece.py holds its ids against Hugging Face's."""

import gzip
import json

import pytest

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
PIECES = [*SPECIAL, *"abc", "good", "bad", "film", "##s", "##ing", "play", "cafe", *'中文,!"#=[]']


@pytest.fixture
def convert(trainstop, tmp_path):
    """convert(name, content, *flags) gives the finished program, with what it printed as `records`."""
    (tmp_path / "vocab.txt").write_text("\n".join(PIECES) + "\n")

    def run(name, content, *flags, status=0):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        finished = trainstop("convert", tmp_path / name, "--vocab", tmp_path, *flags)
        assert finished.returncode == status, finished.stderr
        finished.records = [json.loads(line) for line in finished.stdout.splitlines()]
        return finished

    return run


def texts(finished):
    return [" ".join(record["tokens"][1:-1]) for record in finished.records]


def labels(finished):
    return [record["label_ids"] for record in finished.records]


def test_text_is_cleaned_split_and_cut_into_the_longest_pieces(convert):
    expected = {
        "Good FILMS, playings!": "good film ##s , play ##ing ##s !",
        "Café\u00a0cafe\u0301\tgo\u200bod": "cafe cafe good",
        "a中文b": "a 中 文 b",
        "filmsx a": "[UNK] a",
        "a[MASK]b [mask]": "a [MASK] b [ [UNK] ]",
        "a" + "s" * 99: "a" + " ##s" * 99,
        "a" + "s" * 100: "[UNK]",
    }
    assert texts(convert("a.txt", "\n".join(expected), "--format", "lines")) == list(expected.values())


def test_case_follows_the_flag_then_the_settings_then_the_vocabulary(convert, tmp_path):
    assert texts(convert("a.csv", "text\nGood")) == ["good"]
    (tmp_path / "vocab.txt").write_text("\r\n".join([*PIECES, "Good"]), encoding="utf-8-sig")
    assert texts(convert("a.csv", "text\nGood")) == ["Good"]
    (tmp_path / "tokenizer_config.json").write_text('{"do_lower_case": true, "strip_accents": false}')
    assert texts(convert("a.csv", "text\nGood café")) == ["good [UNK]"]
    assert texts(convert("a.csv", "text\nGood", "--case", "cased")) == ["Good"]


def test_a_pair_that_is_too_long_loses_the_end_of_its_longer_text(convert):
    table = "sentence1,sentence2,label\na a a a a a,b,0\na a a a,b b b b,1\na,b,1\n"
    finished = convert("a.csv", table, "--max-length", 8)
    assert texts(finished) == ["a a a a [SEP] b", "a a a [SEP] b b", "a [SEP] b"]
    assert finished.records[1]["segment_ids"] == [0, 0, 0, 0, 0, 1, 1, 1]
    assert "2 texts were cut to fit 8 tokens. --max-length 11 would hold the longest" in finished.stderr


@pytest.mark.parametrize("name", ["out.tfrecord", "out.tfrecord.gz"])
def test_the_file_holds_padded_features_that_a_spec_reads(convert, trainstop, tmp_path, name):
    convert("a.csv", "text,label\ngood films,pos\n\nbad,neg\n", "-o", tmp_path / name, "--max-length", 6)
    expected = {
        "input_ids": [[2, 8, 10, 11, 3, 0], [2, 9, 3, 0, 0, 0]],
        "input_mask": [[1, 1, 1, 1, 1, 0], [1, 1, 1, 0, 0, 0]],
        "segment_ids": [[0] * 6] * 2,
        "label_ids": [[1], [0]],
        "is_real_example": [[1], [1]],
        "source_line": [[2], [4]],
    }
    spec = {
        "version": 1,
        "config": {"model_dir": "model"},
        "input": {"train": name, "eval": name, **{k: {"shape": [len(v[0])]} for k, v in expected.items()}},
        "model": {"loss": "mean(dense(input_mask, 1))"},
        "train": {"minimize": "loss", "optimizer": "sgd"},
        "predictions": {key: key for key in expected},
    }
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    assert trainstop("train", tmp_path / "spec.json").returncode == 0
    rows = [
        json.loads(row) for row in trainstop("predict", tmp_path / "spec.json", "--json").stdout.splitlines()
    ]
    assert {key: [row[key] for row in rows] for key in expected} == expected
    assert (tmp_path / name).read_bytes().startswith(b"\x1f\x8b") == name.endswith(".gz")


CLEAN = 'text,label\n"good, café",pos\n"""bad"" film",neg\n'
SAVED = {
    "semicolons.csv": 'Text;Label\r\ngood, café;POS\r\n;\r\n"""bad"" film";neg\r\n'.encode("utf-8-sig"),
    "title.csv": ("Reviews,\n\n" + CLEAN).encode("cp1252"),
    "excel.txt": 'text\tlabel\r\n"good, café"\tpos\r\n"""bad"" film"\tneg\r\n'.encode("utf-16"),
    "glue.tsv": 'sentence\tlabel\ngood, café\t1\n"bad" film\t0\n',
    "pandas.csv": ',text,label\n0,"good, café",1.0\n1,"""bad"" film",0.0\n',
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_gives_the_same_records_however_it_was_saved(convert, name):
    finished = convert(name, SAVED[name])
    assert (texts(finished), labels(finished)) == (["good , cafe", '" bad " film'], [[1], [0]])


def test_an_open_quote_between_tabs_swallows_no_rows(convert):
    finished = convert("a.tsv", 'text\tlabel\n"good\t1\nbad\t0\n')
    assert texts(finished) == ['" good', "bad"]


def test_columns_can_be_named(convert):
    flags = ["--columns", "id,y,left,right", "--text", "left", "--pair", "right", "--label", "y"]
    finished = convert("a.tsv", "7\t10\ta\tb\n8\t9\tb\tc\n", *flags)
    assert (texts(finished), labels(finished)) == (["a [SEP] b", "b [SEP] c"], [[1], [0]])


def test_later_files_get_the_ids_of_the_first(convert, tmp_path):
    listed = tmp_path / "labels.txt"
    convert("train.csv", "text,label\na,z\nb,x\nc,y\nc,X\n", "-o", tmp_path / "train.tfrecord")
    assert listed.read_text() == "x\ny\nz\n"
    assert f"from {listed}" in convert("dev.csv", "text,label\na,z\n", "-o", tmp_path / "dev.tfrecord").stderr
    assert labels(convert("dev.csv", "text,label\na,Z\n", "--labels", listed)) == [[2]]

    before = (tmp_path / "dev.tfrecord").read_bytes()
    failed = convert("dev.csv", "text,label\na,z\nb,w\n", "-o", tmp_path / "dev.tfrecord", status=1)
    assert f'dev.csv: line 3: the label "w" is not among the 3 in {listed}' in failed.stderr
    assert (tmp_path / "dev.tfrecord").read_bytes() == before
    assert not list(tmp_path.glob(".trainstop*"))


def test_spellings_of_a_label_are_one_class_or_get_a_warning(convert):
    finished = convert("a.csv", "text,label\na,été\na,E\u0301TÉ\na,\uff42\na,b\n,b.\n")
    assert labels(finished) == [[1], [1], [2], [2], [0]]
    assert "some records have no text, the first on line 6" in finished.stderr
    assert 'the labels "b" and "b." are two classes' in convert("a.csv", "text,label\na,b\na,b.\n").stderr


def test_labels_can_be_those_of_a_model(convert, tmp_path):
    (tmp_path / "config.json").write_text('{"id2label": {"1": "neg", "0": "pos"}}')
    assert labels(convert("a.csv", CLEAN, "--labels", tmp_path / "config.json")) == [[0], [1]]


def test_unlabelled_text_gets_no_labels_and_no_list(convert, tmp_path):
    assert "label_ids" not in convert("a.csv", "text,label\na,\n", "--unlabelled").records[0]
    assert "label_ids" not in convert("a.conll", "a\nb\n\nc\n").records[0]
    assert "--label COLUMN" in convert("a.csv", "text,stars\na,1\n", "-o", tmp_path / "a.tfrecord").stderr
    assert not (tmp_path / "labels.txt").exists()


def conllu(*rows):
    return "".join("\t".join([*row.split(), *"______"]) + "\n" for row in rows)


TAGGED = {
    "eng.train": '-DOCSTART- -X- O\n\n# SYM O\nfilms NNS B-X\n" Q O\n\n\nplaying VBG I-X\n',
    "tabs.tsv": '#\tO\r\nfilms\tB-X\r\n"\tO\r\n\t\r\nplaying\tI-X'.encode("utf-8-sig"),
    "comments.txt": '# id = 1\n#  O\nfilms  B-X\n"  O\n\n# id = 2\nplaying  I-X\n',
    "ud.txt": "# text = x\n"
    + conllu("1-2 #films _ _", "1 # _ O", "2 films _ B-X", "2.1 a _ _", '3 " _ O')
    + "\n# sent_id = 2\n"
    + conllu("1 playing _ I-X"),
}


@pytest.mark.parametrize("name", TAGGED)
def test_the_first_piece_of_each_word_gets_its_tag(convert, name):
    finished = convert(name, TAGGED[name])
    assert texts(finished) == ['# film ##s "', "play ##ing"]
    assert labels(finished) == [[-100, 0, 1, -100, 0, -100], [-100, 2, -100, -100]]


def test_a_long_tagged_sentence_is_split_between_words(convert):
    finished = convert("a.conll", "a O\nb O\nfilms X\nc O\nassss X\n", "--max-length", 5)
    assert texts(finished) == ["a b", "film ##s c", "a ##s ##s"]
    assert [record["source_line"][1:-1] for record in finished.records] == [[1, 2], [3, 0, 4], [5, 0, 0]]


@pytest.mark.parametrize(
    ("name", "content", "flags", "message"),
    [
        ("a.csv", "text,label\na,1\nb,\n", [], "a.csv: line 3: the label is empty"),
        ("a.csv", "text,label\na,1\nb,0\na, b,1\n", [], "a.csv: line 4: the row has 3 cells"),
        ("a.csv", 'text,label\n"a" b,1\n', [], "line 2: a cell goes on after its closing quote"),
        ("a.csv", "text,label\n", [], "a.csv holds no text"),
        ("a.csv", CLEAN, ["--text", "txet"], 'there is no column "txet"'),
        ("a.tsv", "ham\ta b\nspam\tb c\n", [], "--columns label,text"),
        ("a.txt", "good film\nbad film\n", [], "Give --format lines"),
        ("a.conll", "a O\nb\n", [], 'line 2: the line of "b" has 1 column, but line 1 has 2'),
        ("a.conll", "a O\n", ["--label", "3"], "--label takes a number from 1 to 2"),
        ("vocab.txt", "a\nb\n", [], "has no line [UNK], so it is not a WordPiece vocabulary"),
    ],
)
def test_bad_input_is_named(convert, name, content, flags, message):
    assert message in convert(name, content, *flags, status=1).stderr


@pytest.mark.parametrize("name", ["a.csv", "vocab.txt", "labels.txt"])
def test_the_output_replaces_no_input(convert, tmp_path, name):
    assert "the records would replace" in convert("a.csv", CLEAN, "-o", tmp_path / name, status=1).stderr
