"""`trainstop convert` against Hugging Face's tokenizer."""

import csv
import json
import random
import unicodedata

import pytest
from huggingface_hub import snapshot_download
from tokenizers import BertWordPieceTokenizer
from transformers import AutoTokenizer

# ruff: noqa: RUF001
SENTENCES = [
    "Don't re-use the U.S. model's weights... they cost $1,234.50 (50%)!",
    "Übermäßig große STRAẞEN in Köln; l'été à Besançon, ¿qué pasó, niño?",
    "İstanbul'da ılık bir gün. Tiếng Việt có nhiều dấu. Zażółć gęślą jaźń.",
    "ΟΔΥΣΣΕΥΣ και η Ιθάκη. Съешь ещё этих мягких булок, Йозеф.",
    "今天天气很好。東京でラーメンを食べた。오늘은 날씨가 좋다.",
    "اللُّغَةُ العَرَبِيَّة جميلة، می\u200cخواهم. שָׁלוֹם עוֹלָם",
    "हिन्दी में क़िताब। বাংলা ভাষা, தமிழ் மொழி, ภาษาไทยง่ายนิดเดียว",
    "👩\u200d🔬 says ½ ﬁne\u00adly\u00a0[MASK] x[SEP]y [mask] \ufffd " + "long" * 30,
]


def convert(ours, rows, vocabulary, *flags):
    path = ours.folder / "text.csv"
    with path.open("w", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([["text", "text_pair"][: len(rows[0])], *rows])
    printed = ours.run("convert", path, "--vocab", vocabulary, "--max-length", 512, *flags).stdout
    return [json.loads(line) for line in printed.split("\n")[:-1]]


@pytest.mark.parametrize("case", ["cased", "uncased"])
def test_every_character_is_treated_alike(ours, case):
    """The vocabulary has each character as a piece, so no difference can hide behind [UNK]."""
    characters = [c for c in map(chr, range(1, 0xE0200)) if unicodedata.category(c) not in ("Cn", "Cs", "Co")]
    characters = [
        c for c in characters if not "\u4e10" < c < "\u9ff0" and not "\U00020010" < c < "\U0002a6d0"
    ]
    visible = [c for c in characters if c > " " and not c.isspace()]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *visible, *("##" + c for c in visible)]
    vocabulary = ours.folder / "vocab.txt"
    vocabulary.write_text("\n".join(pieces) + "\n")

    marks = [c for c in characters if unicodedata.category(c) in ("Mn", "Mc")]
    ranked = [c for c in marks if unicodedata.combining(c)]
    rng = random.Random(0)
    words = [f"a{c}b" for c in [*characters, "\ue000", "\u0378"]]
    words += ["".join(["É", *rng.choices(rng.choice([marks, ranked]), k=6), "b"]) for _ in range(5000)]
    lines = [" ".join(words[i : i + 40]) for i in range(0, len(words), 40)]

    theirs = BertWordPieceTokenizer(str(vocabulary), lowercase=case == "uncased").encode_batch(lines)
    records = convert(ours, [[line] for line in lines], vocabulary, "--case", case)
    for record, encoding in zip(records, theirs, strict=True):
        assert record["tokens"] == encoding.tokens


@pytest.mark.big_model
@pytest.mark.parametrize("model", ["bert-base-uncased", "bert-base-cased", "bert-base-multilingual-cased"])
def test_ids_are_those_of_the_published_tokenizers(ours, model):
    folder = snapshot_download(
        f"google-bert/{model}", allow_patterns=["vocab.txt", "*config.json", "tokenizer.json"]
    )
    theirs = AutoTokenizer.from_pretrained(folder)
    pairs = [[a, b] for a in SENTENCES for b in SENTENCES]
    for record, pair in zip(convert(ours, pairs, folder), pairs, strict=True):
        expected = theirs(*pair)
        assert record["input_ids"] == expected["input_ids"]
        assert record["segment_ids"] == expected["token_type_ids"]

    words = " ".join(SENTENCES).split(" ")
    (ours.folder / "words.conll").write_text("".join(f"{word}\tO\n" for word in words))
    record = json.loads(
        ours.run("convert", ours.folder / "words.conll", "--vocab", folder, "--max-length", 512).stdout
    )
    expected = theirs(words, is_split_into_words=True)
    owners = expected.word_ids()
    assert record["input_ids"] == expected["input_ids"]
    starts = [w is not None and owners.index(w) == i for i, w in enumerate(owners)]
    assert record["label_ids"] == [0 if is_start else -100 for is_start in starts]
