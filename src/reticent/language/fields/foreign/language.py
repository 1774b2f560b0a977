"""Tells the language of a question from the letters of its words. It needs no encoder."""

import re
import unicodedata
from functools import cache

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from reticent.language.embedding import Vectors
from reticent.language.fields.foreign.grams import Keys, keys, letter_runs, topic_keys
from reticent.language.fields.foreign.models import fitted
from reticent.language.fields.kinds import known_kinds
from reticent.language.words import unmarked

ENGLISH = "english"
LANGUAGES = (ENGLISH, "spanish", "french", "german")

_WORD = re.compile(r"(?<!\w)(?:[a-zà-öø-ÿœ]{2,40}|[à-öø-ÿ])(?!\w)", re.IGNORECASE)
_QUOTED = re.compile(r'"[^"\n]{1,200}"|“[^”\n]{1,200}”|(?<!\w)\'[^\'\n]{1,200}\'(?!\w)')
_ADDRESS = re.compile(r"(?<!\S)(?:https?:|www\.|[^\s@]{1,64}@)\S+")
_FRENCH_SPACE = re.compile(r"\w [?:!]")

_VOTE = 4.0  # The most that one word can count, so that a few borrowed words do not outvote the grammar.
_MARGIN = 1.5  # A wrong guess costs an English speaker a large download, so English wins when in doubt.
_SPACED = 1.0  # Less than the margin, as some put the space in English too.
_OPENING = 2.0  # The weight of a plainly English first word: "what does je ne sais quoi mean".
_NAMED = 0.4  # The weight of a word that may be a name.
_CITED = 0.1  # The weight of a word in quotation marks.
_WHOLE = 4  # How many keys a whole word has, so that knowing it outweighs what its parts look like.
_BORROWED = 3  # The most words of a borrowed name or dish: "coq au vin".
_FAINT = 0.2  # The chance below which a text's letters point to no kind of detail.


def language_of(question: str) -> str:
    """One of `LANGUAGES`. Words in other scripts count for none."""
    text = _ADDRESS.sub(" ", unicodedata.normalize("NFKC", question))
    unquoted = _QUOTED.sub(" ", text)
    own = _WORD.findall(unquoted) or _WORD.findall(text)
    bare_label = not any(spelling.islower() for spelling in own)
    weights = dict.fromkeys(map(str.lower, _WORD.findall(text)), _CITED)
    for at, spelling in enumerate(own):
        word = spelling.lower()
        named = at > 0 and spelling.istitle() and not bare_label and word not in _english_words()
        weights[word] = max(weights.get(word, 0), _NAMED if named else 1)
    if own and own[0].lower() in _english_words() and _objections(own[0].lower())[1:].max() < -_MARGIN:
        weights[own[0].lower()] = _OPENING

    votes = np.array([_MARGIN, _VOTE * ("¿" in unquoted), _SPACED * bool(_FRENCH_SPACE.search(text)), 0])
    for word, weight in weights.items():
        votes += weight * _objections(word)
    return LANGUAGES[int(votes.argmax())]


def may_be_borrowed(question: str) -> bool:
    """Whether a foreign text could be an English speaker's: "Crème brûlée?", and not "Familienstand?"."""
    if "¿" in question or len(_WORD.findall(unicodedata.normalize("NFKC", question))) > _BORROWED:
        return False
    return bool(fitted("kind").chances(topic_keys(question))[1:].max() < _FAINT)


def spelling_keys(word: str) -> Keys:
    bare = unmarked(word)
    accents = (letter for letter in word if not letter.isascii())
    return keys({*letter_runs(bare, (2, 3, 4)), *accents, *(f"{bare}{copy}" for copy in range(_WHOLE))})


def _objections(word: str) -> Vectors:
    """What a word takes from each language. "Age" is French too, yet says nothing against English."""
    scores = fitted("language").scores(spelling_keys(word))
    objections: Vectors = np.maximum(scores - scores.max(), -_VOTE)
    if objections[0] < 0 and (word in _english_words() or _is_slip(word)):
        objections[0] = 0
    return objections


def _is_slip(word: str) -> bool:
    """Whether it may be a mistyped English word. Short words are all one slip from something."""
    if len(word) < 6 or not word.isascii():
        return False
    return process.extractOne(word, _english_words(), scorer=OSA.distance, score_cutoff=1) is not None


@cache
def _english_words() -> frozenset[str]:
    return frozenset(
        re.findall(r"[a-z]+", " ".join(text for kind in known_kinds() for text in kind.examples))
    )
