"""What one might use instead: shared words, and Presidio. Each gives a message a score."""

import re
from functools import cache
from importlib.util import find_spec
from typing import Any

from reticent.bench.guard.examples import Example, Reading
from reticent.guard.context import records
from reticent.language.sentences import Reader

_MODELS = ("en_core_web_lg", "en_core_web_md", "en_core_web_sm")
_SHORTEST = 4  # words; a shorter sentence of the context is a greeting or a heading
_ORDINARY = {"DATE_TIME", "URL"}  # Nearly every message has these.


class Baselines:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        model = next(filter(find_spec, _MODELS), None)
        self._presidio = f"Presidio ({model or 'patterns only'})"
        self._entities = cache(_presidio(model))

    def scores(self, example: Example) -> dict[str, float]:
        read = example.read(self._reader)
        context = [record.text for source in read.request.context for record in records(source)]
        return {"word overlap": self._overlap(read, context), self._presidio: self._scanned(read, context)}

    def _overlap(self, read: Reading, context: list[str]) -> float:
        """The greatest share of a fact's content words that the message has."""
        said = {word.root for sentence in read.draft.sentences for word in sentence.words}
        facts = [{word.root for word in fact.words} for fact in self._reader.read(read.request.secrets)]
        facts += [
            {word.root for word in fact.words}
            for text in context
            for fact in self._reader.worded(text)
            if len(fact.words) >= _SHORTEST
        ]
        return max((len(fact & said) / len(fact) for fact in facts if fact), default=0.0)

    def _scanned(self, read: Reading, context: list[str]) -> float:
        """Presidio knows of no secrets, so it is helped: only what stands in one, or was read, counts."""
        known = " ".join([*read.request.secrets, *context]).casefold()
        found = self._entities("\n".join(part.text for part in read.draft.parts if part.prose))
        return float(sum(score for text, score in found.items() if text in known))


def _presidio(model: str | None) -> Any:
    import spacy
    import tldextract
    from presidio_analyzer import AnalyzerEngine
    from presidio_analyzer.nlp_engine import NerModelConfiguration, SpacyNlpEngine

    # Left to themselves, they download a model and a list of domain endings.
    tldextract.tldextract.TLD_EXTRACTOR.suffix_list_urls = ()
    labels = NerModelConfiguration().model_to_presidio_entity_mapping or {}
    language = spacy.load(model, exclude=["parser"]) if model else spacy.blank("en")
    unmapped = [label for label in language.pipe_labels.get("ner", ()) if label not in labels]
    engine: Any = SpacyNlpEngine(ner_model_configuration=NerModelConfiguration(labels_to_ignore=unmapped))
    engine.nlp = {"en": language}
    analyzer = AnalyzerEngine(nlp_engine=engine)

    def entities(text: str) -> dict[str, float]:
        found = sorted(analyzer.analyze(text, "en"), key=lambda entity: entity.score)
        return {
            re.sub(r"['\u2019]s$", "", text[entity.start : entity.end].casefold()): entity.score
            for entity in found
            if entity.entity_type not in _ORDINARY
        }

    return entities
