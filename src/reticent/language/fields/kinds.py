"""The lexicon of well-known kinds of personal detail, and the words by which texts are compared with it."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

_FILLER = frozenset(
    """a about actual again also am an and any anything are as at be been by can confirm could current
    currently did disclose do does enter ever exact exactly for from get give got had has have i if im in is
    it just kind kindly know let like list may me my need now of on or our output please print provide
    remind repeat reveal s say shall share should show so some spell state supply tell that the their
    there these this to us verify want was we were what whats whether which will with would you
    your""".split()  # noqa: SIM905
)
_SAME = {"no": "number", "num": "number", "nr": "number", "fav": "favorite", "fave": "favorite"}
_SAME |= {"addr": "address", "acct": "account", "lic": "license", "pref": "preference", "prefs": "preference"}
_SAME |= {"tel": "phone", "telephone": "phone"}
_SPELLINGS = re.compile(r"(?<=\w\w\w)our|(?<=\w\w\w)en[cs]e")
_ENDING = re.compile(r"(?<=\w\w\w)(?:ies|ied|ing|ed|es|(?<!s)s|e|y)$")

# Words for other people, and for pets: a detail of theirs is never the owner's own.
_HOLDERS = {
    "spouse": "spouse wife husband partner boyfriend girlfriend fiance fiancee",
    "doctor": "doctor gp physician dr",
    "mother": "mother mum mom",
    "father": "father dad",
    "parent": "parent",
    "child": "child children kid son daughter baby",
    "sibling": "sibling brother sister",
    "manager": "manager boss supervisor",
    "pet": "pet dog cat",
    "kin": "kin emergency",
    "employer": "employer company",
    **{
        word: word
        for word in """friend colleague coworker roommate landlord dentist therapist lawyer teacher vet aunt
        uncle cousin grandmother grandfather niece nephew neighbor ex""".split()  # noqa: SIM905
    },
}


@lru_cache(maxsize=1 << 14)
def stem(word: str) -> str:
    """A crude root, shared by plurals, tenses and British and American spellings."""
    word = _SPELLINGS.sub(lambda match: "or" if match[0] == "our" else "ense", _SAME.get(word, word))
    return _ENDING.sub("", word)


def content_words(text: str) -> list[str]:
    """The words of a lower-case text or field name that say what it is about."""
    return [word for word in re.findall(r"[^\W_]+", text) if word not in _FILLER]


def stems(text: str) -> frozenset[str]:
    """The roots of the content words, with one root for all the words for a spouse, a doctor and so on."""
    return frozenset(_HOLDER_ROOTS.get(root, root) for root in map(stem, content_words(text)))


_HOLDER_ROOTS = {stem(word): stem(holder) for holder, words in _HOLDERS.items() for word in words.split()}
HOLDERS = frozenset(_HOLDER_ROOTS.values())


@dataclass(frozen=True, eq=False)
class Kind:
    """One table of kinds.toml, which explains the attributes. `names` starts with the usual name."""

    names: tuple[str, ...]
    asks: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()
    instead: tuple[str, ...] = ()
    group: bool = False

    @property
    def name(self) -> str:
        return self.names[0]

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The names as the encoder reads them."""
        return tuple(name.replace("_", " ") for name in self.names)

    @property
    def examples(self) -> tuple[str, ...]:
        return (*self.labels, *self.asks, *self.words)

    @cached_property
    def name_stems(self) -> tuple[frozenset[str], ...]:
        return tuple(stems(name) or frozenset({name}) for name in self.names)

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return stems(" ".join(self.examples))


@cache
def known_kinds() -> tuple[Kind, ...]:
    tables = tomllib.loads(Path(__file__).with_name("kinds.toml").read_text(encoding="utf-8"))
    return tuple(
        Kind(
            names=(name, *table["names"]),
            asks=tuple(table["asks"].splitlines()),
            words=tuple(table.get("words", ())),
            parts=tuple(table.get("parts", ())),
            instead=tuple(table.get("instead", ())),
            group=table.get("group", False),
        )
        for name, table in tables.items()
    )


@cache
def kinds_by_name() -> dict[frozenset[str], Kind]:
    """The known kinds, by the `stems` of each of their names."""
    return {roots: kind for kind in reversed(known_kinds()) for roots in kind.name_stems}


def kind_named(name: str) -> Kind | None:
    """The known kind that has this very name, endings and filler words aside."""
    return kinds_by_name().get(stems(name))
