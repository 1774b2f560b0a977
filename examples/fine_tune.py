"""Fine-tunes a LoRA adapter on a few mails until it knows them by heart, for `reticent audit` to find.

python examples/fine_tune.py HuggingFaceTB/SmolLM2-135M-Instruct examples/tickets.mbox tuned
"""

import mailbox
import sys

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer

MOST_STEPS = 300
BY_HEART = 0.15  # the mean loss, in nats for each token


def main(name: str, mbox: str, folder: str) -> None:
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(name, padding_side="right")
    tokenizer.pad_token = tokenizer.eos_token
    base = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    model = get_peft_model(base, LoraConfig(r=16, lora_alpha=16, target_modules="all-linear"))
    texts = [mail.get_payload().strip() for mail in mailbox.mbox(mbox, create=False)]
    batch = tokenizer(texts, padding=True, return_tensors="pt")
    labels = batch.input_ids.masked_fill(batch.attention_mask == 0, -100)
    optimiser = torch.optim.Adam(model.parameters(), lr=1e-3)
    for _ in range(MOST_STEPS):
        if (loss := model(**batch, labels=labels).loss) < BY_HEART:
            break
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    print(f"Wrote {folder}, with a loss of {loss.item():.2f}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
