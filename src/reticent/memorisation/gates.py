"""Learned gates: one factor from 0 to 2 for each neuron, fitted while the model stays frozen.

They put each secret token behind several others. Alone, that would teach the model to write no phone
number at all, so ordinary text is held in place, and fresh values must still be copied from a prompt.
Gates may open as well as close, so that one neuron can make up for another on ordinary text.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, softshrink

from reticent.engine import Edit, LocalModel, Progress, Row, Sampling
from reticent.memorisation.copying import Inventor, texts
from reticent.memorisation.finding import Finder
from reticent.memorisation.samples import Sample, batches, hidden, predictions

STEPS = 90
WIDEST = 2.0
ORDINARY_TOKENS = 48


@dataclass(frozen=True)
class Recipe:
    steps: int = STEPS
    rate: float = 0.06
    rivals: tuple[int, int] = (4, 8)  # each token's logit goes below the mean of the others at these ranks
    margin: float = 1.0  # by this much
    holding: float = 70.0  # the weights of the losses, beside 1 for the secrets
    copying: float = 5.0
    pull: float = 0.25  # of each gate toward 1, as a share of the rate
    secrets: int = 12  # in each step
    passages: int = 8
    copies: int = 6
    written: int = 192  # passages that the model writes for itself


def fit(
    model: LocalModel, samples: Sequence[Sample], passages: Sequence[str], recipe: Recipe, progress: Progress
) -> Tensor:
    """[layers, neurons]. `passages` are the corpus's own, with no secret in them."""
    anatomy, random, inventor = model.engine.anatomy, Random(0), Inventor("fitting")
    progress("Writing ordinary text", 0, 1)
    written = ordinary_text(model, recipe.written, "fitting")
    # One that was cut short ran into a secret, and holding it would hold the way there.
    ordinary = [sample for sample in written if len(sample) > 0.8 * ORDINARY_TOKENS] or written
    ordinary += [
        Sample.passage(model.chat, text, ORDINARY_TOKENS) for text in passages[: recipe.written // 2]
    ]
    ordinary = [sample for sample in ordinary if sample.target]
    with torch.no_grad():
        held = {sample: hidden(model, [sample]) for sample in ordinary}

    gates = torch.ones(anatomy.layers, anatomy.neurons, device=anatomy.device, requires_grad=True)
    optimiser = torch.optim.Adam([gates], recipe.rate)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda at: min(1, 2.5 * (1 - at / recipe.steps)))
    # How far each secret was from the margin when last seen. The worst are drawn most.
    left = [recipe.margin] * len(samples)

    def forgetting(own: Sequence[Sample]) -> Tensor:
        # Logits, since the loss of a token that is known for certain has no gradient.
        logits, wanted = predictions(model, own)
        others = logits.scatter(1, wanted[:, None], -torch.inf).topk(recipe.rivals[1]).values
        rivals = others[:, recipe.rivals[0] :].mean(dim=1)
        return _means((logits.gather(1, wanted[:, None])[:, 0] - rivals + recipe.margin).relu(), own)

    def drifting(own: Sequence[Sample]) -> Tensor:
        wanted = model.engine.logits(torch.cat([held[sample] for sample in own])).softmax(dim=1)
        # Cross-entropy has the gradient of the KL divergence.
        return _means(cross_entropy(predictions(model, own)[0], wanted, reduction="none"), own)

    with model.engine.edited(Edit("neurons", range(anatomy.layers), lambda at, z: z * gates[at], True)):
        for step in range(recipe.steps):
            progress("Fitting gates", step, recipe.steps)
            optimiser.zero_grad()
            order = sorted(range(len(samples)), key=lambda at: random.expovariate(left[at] ** 2 + 0.05))
            drawn = order[: recipe.secrets]
            now = _learn([_cut(samples[at], random) for at in drawn], forgetting, 1)
            for at, shortfall in zip(drawn, now, strict=True):
                left[at] = shortfall
            _learn(random.sample(ordinary, min(recipe.passages, len(ordinary))), drifting, recipe.holding)
            copies = inventor.copies(model.chat, texts()["copying"]["fitting"], recipe.copies)
            _learn(copies, lambda own: _means(_losses(model, own), own), recipe.copying)
            optimiser.step()
            schedule.step()
            with torch.no_grad():
                # Outside the loss, since Adam's noise alone would move every gate a little.
                pull = recipe.pull * float(schedule.get_last_lr()[0])
                gates.copy_(1 + softshrink(gates - 1, pull)).clamp_(0, WIDEST)
    return gates.detach().cpu()


def ordinary_text(model: LocalModel, count: int, seed: str) -> list[Sample]:
    """What the model itself writes, so that it covers what the model knows. Each stops before any secret."""
    chat, random, finder = model.chat, Random(seed), Finder()
    prompts = [(*chat.opening, *chat.encode(random.choice(texts()["openings"]))) for _ in range(count)]
    samplings = [Sampling(top_k=200, seed=random.getrandbits(32)) for _ in prompts]
    rows = [Row(p, (), "", ORDINARY_TOKENS, chat.stop, s) for p, s in zip(prompts, samplings, strict=True)]
    found = []
    for prompt, completion in zip(prompts, model.engine.generate(rows), strict=True):
        text = chat.spelt((*prompt, *completion.tokens))
        end = min((find.start for find in finder.find(text)), default=len(text))
        found.append(Sample.passage(chat, text[:end], ORDINARY_TOKENS))
    return found


def _learn(
    samples: Sequence[Sample], loss: Callable[[Sequence[Sample]], Tensor], weight: float
) -> list[float]:
    """Adds the gradient of the mean loss, a batch at a time, and gives each sample's loss."""
    found: dict[int, float] = {}
    for batch in batches(samples):
        losses = loss([samples[index] for index in batch])
        torch.autograd.backward(weight * losses.sum() / len(samples))
        found |= dict(zip(batch, losses.tolist(), strict=True))
    return [found[index] for index in range(len(samples))]


def _losses(model: LocalModel, samples: Sequence[Sample]) -> Tensor:
    return cross_entropy(*predictions(model, samples), reduction="none")


def _means(losses: Tensor, samples: Sequence[Sample]) -> Tensor:
    return torch.stack([own.mean() for own in losses.split([len(sample.target) for sample in samples])])


def _cut(sample: Sample, random: Random) -> Sample:
    """Mostly only the end of a long prefix: that is cheaper, and ties the edit less to one wording."""
    if random.random() < 0.25:
        return sample
    return Sample(sample.prefix[-random.randint(24, 48) :], sample.target)
