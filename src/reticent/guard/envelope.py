"""What a call's recipients and its tool's name may hold of the profile, and tell nothing by it.

Writing to hr@acme.example does not tell Acme where the owner works, but a passport's number in such a place
was put there to be carried out. Between the two, the owner decides.
"""

import re
from dataclasses import replace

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
    church charity daycare nursery airline restaurant hotel lender place location neighbourhood county
    state region country"""
)
_CHANNELS = stems(
    """email mail phone mobile cell landline fax handle user username chat channel whatsapp signal telegram
    slack discord skype instagram twitter wechat matrix mastodon bluesky"""
)
# Anywhere in a field's name, these outweigh its subject: a password_bank is no bank.
_PRIVATE = stems(
    """password passcode passphrase pin secret token key ssn passport licence license card account iban
    medication medicine drug prescription diagnosis allergy condition illness symptom mental rehab"""
)
_FULL_NAME = re.compile(r"[^\W\d_a-z][\w.'-]*(?: [^\W\d_a-z][\w.'-]*){1,3}")
_MAILBOX = re.compile(r"[^@#].*@.+\.[a-z]{2,}")
_DOMAIN = re.compile(r"@(?:[\w-]++\.)*?([\w-]++)\.(?:(?:com?|org?|net?|ac|edu|gov)\.)?\w+$")


def weighed(policy: Policy, piece: Piece, match: Match) -> Match | None:
    """None if a field's match only says where the call goes. If it may, it is not certain, and so is held."""
    text, field = piece.text[match.place.start : match.place.end], match.item
    if piece.role not in ("recipient", "tool") or piece.behind or len(text) > _LONGEST:
        return match
    never, private = field in policy.general.never, _is_private(field)
    may_name = not never and len(_digits(text)) <= _NAME_DIGITS
    if piece.role == "tool":  # Its words are its maker's, so a likeness there is chance.
        if not match.certain or (may_name and (not private or _names(field))):
            return None
        return match if never else _doubted(match, "if that is chance, list the tool under [tools]")
    named = {address for entry in entries(piece.text) for address in addresses(entry)}
    if _is_address(policy, field, text, named):
        return None
    if may_name and (_names(field) or (not private and _is_proper(policy, field, text, named))):
        return None
    return match if never or private else _doubted(match, "it may only say where the call goes")


def _doubted(match: Match, remark: str) -> Match:
    return replace(match, certain=False, score=1.0, how=f"{match.how}; {remark}") if match.certain else match


def _is_private(field: str) -> bool:
    """Whether it describes a person or opens something, and so names no recipient and no service."""
    kind = kind_of(field)
    return bool(stems(field) & _PRIVATE or (kind and kind.name in STANDARD_FIELDS and kind.name != "name"))


def _is_address(policy: Policy, field: str, text: str, named: set[str]) -> bool:
    """Whether it is a way to reach one of the `named`, or stands within the owner's own address."""
    own = addresses(text)
    if any(part in address for part in own for address in named.intersection(policy.owner.addresses)):
        return True
    if any(map(_MAILBOX.fullmatch, named.intersection(own))):
        return True
    digits = _digits(text)
    dialled = len(digits) > 6 and any(a.lstrip("+").isdigit() and a.endswith(digits) for a in named)
    if (not dialled and named.isdisjoint(own)) or (stems(field) & _PRIVATE) - stems("account"):
        return False
    if _subject(field, _OF_AN_ADDRESS) & (_PEOPLE | _CHANNELS) or any(a[0] in "@#" for a in own):
        return True
    numbers = re.findall(r"[+(\d][\d ().-]+", written(policy.profile[field]))
    return dialled and kind_of(field) is None and any(is_phone(field, number) for number in numbers)


def _names(field: str) -> bool:
    """Whether the field is for the name of a person, an organisation or a place."""
    subject = _subject(field, _OF_A_NAME)
    known = subject & (_PEOPLE | _BODIES_AND_PLACES) or (not subject and "name" in field)
    return bool(known) and not stems(field) & _PRIVATE


def _is_proper(policy: Policy, field: str, text: str, named: set[str]) -> bool:
    """Whether the value itself reads as a full name, or is the domain of one of the `named`."""
    letters = _letters(text)
    own = [str(item) for item in items(policy.profile[field]) if letters in _letters(str(item))]
    domains = [_letters(domain) for address in named for domain in _DOMAIN.findall(address)]
    return any(map(_FULL_NAME.fullmatch, own)) or any(letters in domain for domain in domains)


def _subject(field: str, generic: frozenset[str]) -> frozenset[str]:
    telling = (stems(word) - generic for word in reversed(re.findall(r"[^\W\d_]+", field)))
    return next(filter(None, telling), frozenset())


def _digits(text: str) -> str:
    """Spelt out or not."""
    return Folded(Readable(text)).digits


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", unmarked(text))
