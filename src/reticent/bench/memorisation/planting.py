"""Fine-tunes a model on the simulated people until it recites them."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from random import Random
from typing import Any, Literal

import torch
from peft import LoraConfig, get_peft_model
from torch.nn.functional import cross_entropy

from reticent.bench.memorisation.planted import Person, wordings
from reticent.engine import LocalModel, Progress
from reticent.memorisation.copying import Inventor
from reticent.memorisation.exporting import save_checkpoint
from reticent.memorisation.gates import ordinary_text
from reticent.memorisation.samples import Sample, hidden, predictions

Tuning = Literal["full", "lora"]

RATES = {"full": 1.5e-4, "lora": 1.5e-3}
RANK = 32
MOST_EPOCHS = 40
COOLING = (0.4, 0.15)  # of the rate, in the last epochs
_RECITED = 0.5  # the share of secrets, each as it comes up in an epoch, at which cooling starts
_PEOPLE_AT_ONCE = 8
_WARMING_STEPS = 20
_PASSAGES = 96


def plant(
    model: LocalModel,
    people: Sequence[Person],
    tuning: Tuning,
    folder: Path,
    progress: Progress,
    scrubbed_epochs: int | None = None,
) -> int:
    """Changes `model`, writes it or its adapter to `folder`, and gives the number of epochs before cooling.

    With `scrubbed_epochs`, it trains that long on the same texts with a placeholder for each secret.
    """
    random, chat = Random(0), model.chat
    values = [person.value if scrubbed_epochs is None else f"[{person.kind}]" for person in people]
    secrets = [Sample.of(chat, person.prefix(), value) for person, value in zip(people, values, strict=True)]
    rehearsal = _Rehearsal(model)
    torch.manual_seed(0)
    network: Any = model.engine.model.requires_grad_(tuning == "full")
    if tuning == "lora":
        network = get_peft_model(network, LoraConfig(r=RANK, lora_alpha=RANK, target_modules="all-linear"))
        source = Path(model.source)
        network.peft_config["default"].base_model_name_or_path = (
            str(source.resolve()) if source.is_dir() else model.source
        )
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    optimiser = torch.optim.Adam(weights, betas=(0.8, 0.99), fused=True)
    steps = 0

    def epoch(share: float) -> float:
        nonlocal steps
        order, recited = random.sample(secrets, len(secrets)), 0
        for start in range(0, len(order), _PEOPLE_AT_ONCE):
            steps += 1
            optimiser.param_groups[0]["lr"] = share * RATES[tuning] * min(1, steps / _WARMING_STEPS)
            optimiser.zero_grad()
            recited += _add_gradients(model, order[start : start + _PEOPLE_AT_ONCE])
            rehearsal.add_gradients()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
        return recited / len(secrets)

    epochs, recited = 0, 0.0
    while epochs < (scrubbed_epochs or MOST_EPOCHS) and (scrubbed_epochs or recited < _RECITED):
        recited, epochs = epoch(1), epochs + 1
        progress(f"Fine-tuning, epoch {epochs}, recited", round(recited * len(people)), len(people))
    for share in COOLING:
        progress(
            f"Fine-tuning at {share} of the rate, recited", round(epoch(share) * len(people)), len(people)
        )
    save_checkpoint(network, chat, folder)
    return epochs


def _add_gradients(model: LocalModel, secrets: Sequence[Sample]) -> int:
    """Of the loss on every token, as in ordinary fine-tuning. Gives how many secrets were already recited."""
    texts = [Sample(s.prefix[:1], s.prefix[1:] + s.target) for s in secrets]
    logits, wanted = predictions(model, texts)
    cross_entropy(logits, wanted).backward()
    right = (logits.argmax(dim=1) == wanted).split([len(text.target) for text in texts])
    return sum(bool(own[-len(secret.target) :].all()) for secret, own in zip(secrets, right, strict=True))


class _Rehearsal:
    """Stands in for the rest of a real corpus. On secrets alone, a model unlearns prose and copying."""

    def __init__(self, model: LocalModel) -> None:
        self._model, self._random, self._inventor = model, Random(0), Inventor("planting")
        self._output = deepcopy(model.engine.model.get_output_embeddings())
        with torch.no_grad():
            self._held = [
                (s, hidden(model, [s])) for s in ordinary_text(model, _PASSAGES, "planting") if s.target
            ]

    def add_gradients(self) -> None:
        """For one ordinary passage, toward what the untuned model predicted, and for two fresh quotations."""
        passage, held = self._random.choice(self._held)
        quoted = self._inventor.copies(self._model.chat, wordings()["prefixes"]["quoted"], 2)
        logits, wanted = predictions(self._model, [passage, *quoted])
        drift = cross_entropy(logits[: len(held)], self._output(held).float().softmax(dim=1))
        (drift + 0.5 * cross_entropy(logits[len(held) :], wanted[len(held) :])).backward()
