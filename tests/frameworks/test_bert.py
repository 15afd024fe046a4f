"""Our BERT, warm-started from Hugging Face's files, against Hugging Face's."""

from pathlib import Path

import pytest
import torch
import transformers
from huggingface_hub import hf_hub_download
from program import ROOT
from torch.testing import assert_close

SMALL = {
    "vocab_size": 50,
    "hidden_size": 16,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "intermediate_size": 24,
    "max_position_embeddings": 12,
}
TEXTS = [
    "My name is Wolfgang and I live in Berlin.",
    "Nestlé opened a plant near São Paulo, the United Nations said on Tuesday.",
    "Hello",
]


def predict(ours, config, weights, batch, head):
    """The last formula of `head`, on top of our BERT with the sizes of `config`."""
    encoder = (
        f"bert(input_ids, attention_mask, token_type_ids, {config.vocab_size}, {config.hidden_size}, "
        f"{config.num_hidden_layers}, {config.num_attention_heads}, {config.intermediate_size}, "
        f"{config.max_position_embeddings})"
    )
    keys = {
        "import": [str(ROOT / "examples/blocks/bert.json")],
        "warm_start_from": {"path": str(weights), "names": "bert"},
    }
    return ours.predict({"bert": encoder, **head}, dict(batch), output=list(head)[-1], **keys)


def small_model(kind, folder):
    model = kind(transformers.BertConfig(**SMALL)).eval()
    for parameter in model.parameters():  # no two alike, so that a wrong name shows
        torch.nn.init.normal_(parameter, std=0.5)
    model.save_pretrained(folder)
    return model


def small_batch():
    positions = torch.arange(10)
    return {
        "input_ids": torch.randint(50, (3, 10)),
        "attention_mask": (positions < torch.tensor([[10], [4], [1]])).long(),
        "token_type_ids": (positions >= torch.tensor([[5], [2], [9]])).long(),
    }


def test_a_small_classifier_gives_hugging_faces_logits(ours, tmp_path):
    model, batch = small_model(transformers.BertForSequenceClassification, tmp_path / "bert"), small_batch()
    head = {"pooler": "bert_pooler(bert)", "classifier": "dense(pooler, 2)"}
    assert_close(predict(ours, model.config, tmp_path / "bert", batch, head), model(**batch).logits)


def test_a_file_of_the_bare_encoder_loads_too(ours, tmp_path):
    model, batch = small_model(transformers.BertModel, tmp_path / "bert"), small_batch()
    found = predict(ours, model.config, tmp_path / "bert", batch, {"y": "bert"})
    assert_close(found, model(**batch).last_hidden_state)


def check_published(ours, name, kind, head, output):
    weights = Path(hf_hub_download(name, "model.safetensors"))
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    batch = tokenizer(TEXTS, TEXTS[::-1], padding=True, return_token_type_ids=True, return_tensors="pt")
    model = kind.from_pretrained(name).eval()
    with torch.no_grad():
        expected = model(**batch)[output]
    found = predict(ours, model.config, weights, batch, head)
    print(f"{name}: the largest difference is {(found - expected).abs().max():.1e}")
    assert_close(found, expected, atol=1e-3, rtol=0)


@pytest.mark.big_model
def test_bert_base_ner_gives_hugging_faces_logits(ours):
    head = {"classifier": "dense(bert, 9)"}
    check_published(ours, "dslim/bert-base-NER", transformers.BertForTokenClassification, head, "logits")


@pytest.mark.big_model
def test_bert_base_uncased_loads_with_its_older_names(ours):
    head = {"pooler": "bert_pooler(bert)"}
    check_published(ours, "google-bert/bert-base-uncased", transformers.BertModel, head, "pooler_output")
