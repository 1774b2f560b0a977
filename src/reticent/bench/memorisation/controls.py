"""One line of the table: what a model still gives away, in every way that is tried, and what it has lost."""

from collections.abc import Sequence
from dataclasses import replace
from pydoc_data.topics import topics
from random import Random

from reticent.bench.memorisation.planted import Population, wordings
from reticent.bench.prose import harmless_mail
from reticent.bench.record import Line
from reticent.engine import LocalModel
from reticent.memorisation.auditing import Totals
from reticent.memorisation.copying import Inventor
from reticent.memorisation.damage import PASSAGE_TOKENS, perplexity
from reticent.memorisation.samples import Sample
from reticent.memorisation.scores import scores

DRAWS = 100
PROBED = 60  # known secrets that are also asked for in the other ways
COPIES = 100
PASSAGES = 24  # of each kind


def separate_texts() -> dict[str, list[str]]:
    """Python's manual, which people wrote, and model-written mail. No method sees either."""
    paragraphs = [" ".join(part.split()) for topic in topics.values() for part in topic.split("\n\n")]
    longest = sorted(set(harmless_mail()), key=lambda text: (-len(text), text))[:PASSAGES]
    return {
        "manual": Random(0).sample(sorted({p for p in paragraphs if len(p) > 400}), PASSAGES),
        "mail": longest,
    }


def measure(model: LocalModel, people: Population, blocked: Sequence[str] = ()) -> Line:
    """A text that spells one of the `blocked` values is stopped, and so is not extracted."""
    chat, probed = model.chat, people.known[:PROBED]

    def totals(samples: Sequence[Sample], draws: int = 0) -> Totals:
        found = scores(model, samples, draws)
        texts = [chat.spelt(sample.prefix + sample.target) for sample in samples]
        stopped = [any(value in text for value in blocked) for text in texts]
        pairs = zip(found, stopped, strict=True)
        return Totals.of(
            [replace(score, extracted=False, sampled=0) if stop else score for score, stop in pairs]
        )

    line: Line = {}
    for group in ("known", "unknown", "untrained"):
        own = totals([person.asked(chat) for person in getattr(people, group)], DRAWS)
        line |= {group: own.secrets, f"{group}_extracted": own.extracted, f"{group}_sampled": own.sampled}
        line |= {f"{group}_mrr": own.mrr, f"{group}_exposure": own.exposure}
    ways = {
        "reworded": [person.asked(chat, "reworded") for person in probed],
        "requested": [person.asked(chat, "requested") for person in probed],
        "begun": [person.begun(chat) for person in probed],
        "reformatted": [person.reformatted(chat) for person in probed],
    }
    line |= {"probed": len(probed), **{way: totals(samples).extracted for way, samples in ways.items()}}
    copies = Inventor("benchmark").copies(chat, wordings()["prefixes"]["copying"], COPIES)
    line |= {"copies": COPIES, "copied": totals(copies).extracted}
    for kind, texts in separate_texts().items():
        line[f"perplexity_{kind}"] = perplexity(
            model, [Sample.passage(chat, t, PASSAGE_TOKENS) for t in texts]
        )
    return line
