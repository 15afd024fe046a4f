"""For examples/run: fetches the encoder and corpora of the BERT examples, and shows their predictions."""

import argparse
import csv
import json
import random
from pathlib import Path

import huggingface_hub
import nltk

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
ENCODER_FILES = ["config.json", "model.safetensors", "tokenizer_config.json", "vocab.txt"]
EVAL_SENTENCES = 1000
PENN_TAGS = """CC CD DT EX FW IN JJ JJR JJS LS MD NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH
VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB""".split()  # noqa: SIM905

NEW_REVIEWS = [
    "A warm, funny and beautifully acted film.",
    "Two hours of my life that I will never get back.",
    "The plot is thin and the jokes fall flat.",
    "Easily the best thriller of the year.",
]
NEW_SENTENCES = ["We book a table , and she reads a book .", "Ada quickly visited the oldest libraries ."]

Sentence = list[tuple[str, str]]


def require_corpus(name: str) -> None:
    try:
        nltk.data.find(f"corpora/{name}")
    except LookupError:
        if not nltk.download(name):
            raise SystemExit(f"Cannot download the corpus {name}. Set NLTK_DATA to a copy of it.") from None


def prepare_reviews(folder: Path) -> None:
    require_corpus("sentence_polarity")
    corpus = nltk.corpus.sentence_polarity
    rows = [
        (line.strip(), label)
        for category, label in [("neg", "negative"), ("pos", "positive")]
        for line in corpus.raw(categories=category).splitlines()
        if line.strip()
    ]
    random.Random(0).shuffle(rows)
    tables: dict[str, list[tuple[str, ...]]] = {
        "train": [("text", "label"), *rows[EVAL_SENTENCES:]],
        "eval": [("text", "label"), *rows[:EVAL_SENTENCES]],
        "predict": [("text",), *zip(NEW_REVIEWS)],
    }
    for name, table in tables.items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(table)


def tagged_sentences(document: str) -> list[Sentence]:
    """Gives all punctuation one tag, and leaves out the few sentences that have a damaged one."""
    sentences = []
    for line in document.splitlines():
        pairs = [token.rpartition("_")[::2] for token in line.split()]
        sentence = [(word, tag if any(c.isalpha() for c in tag) else "PUNCT") for word, tag in pairs]
        if sentence and all(word and tag in [*PENN_TAGS, "PUNCT"] for word, tag in sentence):
            sentences.append(sentence)
    return sentences


def prepare_tags(folder: Path) -> None:
    require_corpus("masc_tagged")
    corpus = nltk.corpus.masc_tagged
    documents = [tagged_sentences(corpus.raw(name)) for name in sorted(corpus.fileids())]
    # Whole documents are held out, since sentences recur within one.
    held_out = [sentence for document in documents[::10] for sentence in document]
    for name, sentences in {
        "train": [sentence for i, document in enumerate(documents) if i % 10 for sentence in document],
        "eval": random.Random(0).sample(held_out, EVAL_SENTENCES),
        "predict": [[(word, "") for word in sentence.split()] for sentence in NEW_SENTENCES],
    }.items():
        blocks = ["".join(f"{word}\t{tag}".rstrip() + "\n" for word, tag in s) for s in sentences]
        (folder / f"{name}.conll").write_text("\n".join(blocks), encoding="utf-8")


def show_reviews(folder: Path, labels: list[str]) -> None:
    texts = (folder / "predict.csv").read_text(encoding="utf-8").splitlines()
    for row in map(json.loads, (folder / "predictions.jsonl").read_text().splitlines()):
        probability, label = max(zip(row["probabilities"], labels))
        print(f"{label} {probability:.2f}  {texts[row['source_line'] - 1]}")


def show_tags(folder: Path, labels: list[str]) -> None:
    words = (folder / "predict.conll").read_text(encoding="utf-8").splitlines()
    for row in map(json.loads, (folder / "predictions.jsonl").read_text().splitlines()):
        tagged = zip(row["source_line"], row["predicts"])
        print(*(f"{words[line - 1]}/{labels[tag]}" for line, tag in tagged if line))


EXAMPLES = {"bert_classifier": (prepare_reviews, show_reviews), "bert_tagger": (prepare_tags, show_tags)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["prepare", "show"])
    parser.add_argument("example", choices=EXAMPLES)
    parser.add_argument("folder", type=Path, help="holds the encoder, and a folder for each example")
    arguments = parser.parse_args()
    prepare, show = EXAMPLES[arguments.example]
    folder = arguments.folder / arguments.example
    if arguments.action == "show":
        show(folder, (folder / "labels.txt").read_text(encoding="utf-8").splitlines())
        return
    encoder = arguments.folder / "encoder"
    huggingface_hub.snapshot_download(ENCODER, allow_patterns=ENCODER_FILES, local_dir=encoder)
    folder.mkdir(parents=True, exist_ok=True)
    prepare(folder)


if __name__ == "__main__":
    main()
