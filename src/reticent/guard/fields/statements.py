"""Puts a fact into the sentences that a message is compared with."""

from reticent.guard.fields.facts import Fact

_ANSWERS = {"smoker": ("I do not smoke.", "I smoke."), "alcohol_use": ("I never drink alcohol.", "I drink.")}


def is_described(fact: Fact) -> bool:
    """Whether the value can be put in other words. An ID or a name cannot."""
    if fact.is_free_text or fact.answer is not None:
        return True
    unknown = fact.kind is None and not fact.distinctive and not fact.text.istitle()
    return not fact.is_number and (bool(fact.topic.says) or unknown)


def subject(fact: Fact) -> str:
    """The words that a disclosure would have to convey. For a yes or a no, that is the field itself."""
    return fact.text if fact.answer is None else fact.label


def statements(fact: Fact) -> list[str]:
    """The fact as its owner would say it, its subject, a vague mention, then other values of the field."""
    vague = fact.topic.vague or f"My {fact.label}."
    if fact.answer is not None:
        no, yes = _answers(fact)
        return [yes, fact.label, vague, no] if fact.answer else [no, fact.label, vague, yes]
    if fact.is_free_text:
        return [fact.text, fact.text, vague, vague]
    says = fact.topic.says or f"My {fact.label} is {{}}."
    return [says.format(fact.text), fact.text, vague, vague, *map(says.format, fact.rivals)]


def _answers(fact: Fact) -> tuple[str, str]:
    if fact.kind and fact.kind.name in _ANSWERS:
        return _ANSWERS[fact.kind.name]
    if fact.name.startswith("is_") or fact.label.endswith(("er", "or", "nt", "ed", "an")):
        return f"I am not {fact.label}.", f"I am {fact.label}."
    return f"I have no {fact.label}.", f"I have {fact.label}."
