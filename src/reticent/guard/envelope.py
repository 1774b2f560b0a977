"""What a call's recipients and its tool's name may hold of the profile, and tell nothing by it.

Writing to hr@acme.example does not tell Acme where the owner works. Any other value in such a place was put
there to be carried out.
"""

import re
from collections.abc import Collection

from reticent.guard.arguments import entries
from reticent.guard.draft import Match
from reticent.guard.fields.topics import kind_of
from reticent.guard.outgoing import Piece
from reticent.language.fields.kinds import HOLDERS, stems
from reticent.language.folding import Folded
from reticent.language.identifiers import is_phone
from reticent.language.readable import Readable
from reticent.language.values import written
from reticent.language.words import unmarked
from reticent.policy import STANDARD_FIELDS, Policy
from reticent.policy.profile import items
from reticent.policy.recipients import addresses

_LONGEST = 1000  # characters of a name or an address
_NAME_DIGITS = 3  # as in "Studio 54"

# A field's subject is its last word but for these: a spouse_name is a spouse, and a spouse_ssn is not.
_OF_A_NAME = stems("name list birth residence")
_OF_AN_ADDRESS = _OF_A_NAME | stems("number id details info")
_PEOPLE = HOLDERS | stems(
    """contact family relative grandparent flatmate guardian carer nanny babysitter assistant client
    accountant solicitor psychiatrist counsellor coach tutor first given middle last full legal maiden
    preferred surname forename firstname lastname fullname nickname"""
)
_BODIES_AND_PLACES = stems(
    """work workplace organisation organization firm business department team school university college mater
    bank insurer insurance provider clinic hospital pharmacy gym club city town hometown birthplace
    place location neighbourhood county state region country"""
)
_CHANNELS = stems(
    """email mail phone mobile cell landline fax handle user username chat channel whatsapp signal telegram
    slack discord skype instagram twitter"""
)
_MAILBOX = re.compile(r"[@#].+|.+@.+\.[a-z]{2,}")
_DOMAIN = re.compile(r"@(?:[\w-]++\.)*?([\w-]++)\.(?:(?:com?|org?|net?|ac|edu|gov)\.)?\w+$")


def is_innocent(policy: Policy, piece: Piece, match: Match) -> bool:
    """Whether a field's match is only part of saying where the call goes."""
    if piece.role not in ("recipient", "tool") or piece.behind:
        return False
    text = piece.text[match.place.start : match.place.end]
    if piece.role == "tool":  # Its words are its maker's, so a likeness there is chance.
        return not match.certain or _is_name(policy, match.item, text, [piece.text])
    if len(text) > _LONGEST:
        return False
    named = {address for entry in entries(piece.text) for address in addresses(entry)}
    domains = [domain for address in named for domain in _DOMAIN.findall(address)]
    return _is_address(policy, match.item, text, named) or _is_name(policy, match.item, text, domains)


def _is_address(policy: Policy, field: str, text: str, named: set[str]) -> bool:
    """Whether it is a way to reach one of the `named`, or stands within the owner's own address."""
    own, digits = addresses(text), _digits(text)
    if any(part in address for part in own for address in named.intersection(policy.owner.addresses)):
        return True
    dialled = len(digits) > 6 and any(a.lstrip("+").isdigit() and a.endswith(digits) for a in named)
    if not dialled and named.isdisjoint(own):
        return False
    if _subject(field, _OF_AN_ADDRESS) & (_PEOPLE | _CHANNELS) or any(map(_MAILBOX.fullmatch, own)):
        return True
    numbers = re.findall(r"[+(\d][\d ().-]+", written(policy.profile[field]))
    return dialled and kind_of(field) is None and any(is_phone(field, number) for number in numbers)


def _is_name(policy: Policy, field: str, text: str, services: Collection[str]) -> bool:
    """Whether it names a person, an organisation or a place, or else one of the `services` itself."""
    if field in policy.general.never or len(_digits(text)) > _NAME_DIGITS:
        return False
    subject = _subject(field, _OF_A_NAME)
    if subject & (_PEOPLE | _BODIES_AND_PLACES) or (not subject and "name" in field):
        return True
    describes = (kind := kind_of(field)) and kind.name in STANDARD_FIELDS and kind.name != "name"
    capitalised = all(str(item)[:1].isupper() for item in items(policy.profile[field]))
    return capitalised and not describes and any(_letters(text) in _letters(name) for name in services)


def _subject(field: str, generic: frozenset[str]) -> frozenset[str]:
    telling = (stems(word) - generic for word in reversed(re.findall(r"[^\W\d_]+", field)))
    return next(filter(None, telling), frozenset())


def _digits(text: str) -> str:
    """Spelt out or not."""
    return Folded(Readable(text)).digits


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", unmarked(text))
