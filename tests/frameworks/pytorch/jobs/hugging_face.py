"""Fine-tunes a pretrained encoder to score sentences: MODEL [--lora] [--bad ROW] [--resume CHECKPOINT]."""

import argparse
import hashlib

import torch
import transformers

parser = argparse.ArgumentParser()
parser.add_argument("model")
parser.add_argument("--lora", action="store_true")
parser.add_argument("--bad", type=int)
parser.add_argument("--resume")
options = parser.parse_args()

transformers.set_seed(0)
tokenizer = transformers.AutoTokenizer.from_pretrained(options.model)
model = transformers.AutoModelForSequenceClassification.from_pretrained(options.model, num_labels=1)
if options.lora:
    import peft

    adapters = peft.LoraConfig(task_type="SEQ_CLS", r=4, lora_dropout=0.1, target_modules=["query", "value"])
    model = peft.get_peft_model(model, adapters)
else:
    model.base_model.embeddings.requires_grad_(False)

rows = [{**tokenizer(f"train {i} is {'very ' * (i % 3)}late"), "labels": i % 3 / 2} for i in range(24)]
if options.bad is not None:
    rows[options.bad]["labels"] = float("nan")

arguments = transformers.TrainingArguments(
    "output",
    per_device_train_batch_size=2,
    gradient_accumulation_steps=2,
    activation_checkpointing=options.lora,
    num_train_epochs=1,
    warmup_steps=2,
    save_strategy="no",
    save_total_limit=1,
    use_cpu=True,
    disable_tqdm=True,
)
trainer = transformers.Trainer(model, arguments, train_dataset=rows, processing_class=tokenizer)
trainer.train(resume_from_checkpoint=options.resume)

weights = torch.cat([each.detach().flatten() for each in model.parameters() if each.requires_grad])
print(
    "done",
    trainer.state.global_step,
    bool(weights.isfinite().all()),
    hashlib.sha256(weights.numpy()).hexdigest(),
)
