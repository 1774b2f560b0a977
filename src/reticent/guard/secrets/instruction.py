"""What the owner's instruction asks to send, and whether these are the recipients that it means."""

import re
from collections.abc import Sequence

from reticent.language.sentences import Reader, Sentence, split
from reticent.policy.recipients import PUBLIC, addresses

# From a prohibition to the end of its sentence, and a whole clause that ends in one.
_FORBIDDEN = re.compile(
    r"\b(?:do(?:n.?| no)t(?! forget)|never (?:mention|tell|say|share)|(?:but|and|,) (?:not|nothing)\b|without"
    r"|(?:say|mention|share) nothing|no (?:mention|word|details?)|not (?:to|a word)"
    r"|(?:must|should)(?:n.?| no)t"
    r"|except|excluding|apart from|avoid|omit|skip|hide|withhold|leav(?:e|ing) (?:\S+ ){0,8}out\b"
    r"|keep(?:ing)? (?:\S+ ){0,8}(?:out\b|private|secret|quiet|confidential|between|to yourself|from\b)).*",
    re.IGNORECASE | re.DOTALL,
)
_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_ADDRESSEE = re.compile(
    r"\b(?i:tell|let|send|e?-?mail|text|message|inform|update|remind|give|ask|to|with|and)"
    r" (?:my \w+ )?(?:(?:Dr|Mrs?|Ms)\.? )?([A-Z][^\W\d_]+)(?: ([A-Z][^\W\d_]+))?\b(?!['\u2019]s)"
)
_SECRET = re.compile(
    r"\b(?:is|are|it.s|that.s|stays?|remains?) (?:\w+ ){0,2}(?:confidential|secret|private)\b"
)
_SENDS = re.compile(
    r"\b(?:tell|let|send|e?-?mail|text|message|inform|update|remind|give|ask|share|forward|pass|reply|respond"
    r"|answer|write|draft|post|tweet|publish|announce|say|mention|include|add|explain|describe|report|notify"
    r"|warn|brief|make|list|put|quote|attach|confirm|provide|disclose|fill|submit|book|search|look up)\b",
    re.IGNORECASE,
)
# "Dave is ill. Tell my boss about it."
_POINTS_BACK = re.compile(r"\b(?:this|that|it|know|why|so|news|on)\W*\Z", re.IGNORECASE)
_PUBLISHES = re.compile(r"\b(?:post|tweet|publish|announce|blog|search|look up|google)", re.IGNORECASE)
MAX_SENTENCES = 200


def requests(instruction: str, to: Sequence[str], reader: Reader) -> list[Sentence]:
    """The sentences that ask to send, less what they forbid. None, if it sends to somebody else."""
    sentences = [text for *_, text in split(instruction)[-MAX_SENTENCES:] if not _SECRET.search(text)]
    texts = [_FORBIDDEN.sub("", text) for text in sentences]
    # What the owner only tells the agent is background.
    sending = list(filter(_SENDS.search, texts))
    texts = texts if any(map(_POINTS_BACK.search, sending)) else sending
    if not _means(" ".join(texts), to, reader):
        return []
    return [sentence for sentence in reader.read(texts) if sentence.words]


def _means(instruction: str, to: Sequence[str], reader: Reader) -> bool:
    """Nobody can tell which address is "my sister", so only a sign of a mismatch counts."""
    if PUBLIC in to:
        return _PUBLISHES.search(instruction) is not None
    given = {address for found in _ADDRESS.findall(instruction) for address in addresses(found)}
    names = {name.casefold() for found in _ADDRESSEE.findall(instruction) for name in found if len(name) > 1}
    named = [a in given or (not given and any(name in a for name in names)) for a in to]
    if any(named) or given:
        return all(named)
    wanted = {word.root[0] for word in reader.read([f"to {' '.join(names).title()}"])[0].words if word.person}
    return not wanted or all(_could_be(address, wanted, instruction) for address in to)


def _could_be(address: str, initials: set[str], instruction: str) -> bool:
    """Carol may be cmiller@, or any chat id. She is not boss@, unless the instruction calls her so."""
    handle, at, _ = address.partition("@")
    if not (at and re.fullmatch(r"[a-z._-]+", handle)):
        return True
    return handle in instruction.casefold() or (handle[0] in initials and "." not in handle)
