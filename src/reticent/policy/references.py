"""Checks every field and recipient that a policy file names. A name that means nothing is an error."""

import re
from collections.abc import Iterable, Mapping
from typing import TypeVar

from reticent.errors import InputError
from reticent.policy.names import field_name, match_key, nearest, suggestion
from reticent.policy.profile import POLICY_KEYS, Profile, items
from reticent.policy.recipients import GROUP, ME, PUBLIC, addresses
from reticent.policy.schema import Lists, PolicyFile
from reticent.policy.source import Place, Source

L = TypeVar("L", bound=Lists)


class Fields:
    """Turns the names in a file into the profile's own spelling."""

    def __init__(self, source: Source, profile: Profile, replaced: Profile | None = None) -> None:
        self._source, self._profile = source, profile
        self._known = {match_key(name): name for name in profile.names}
        self._values = [*profile.values(), *(replaced.values() if replaced else ())]
        # A replacement may lack some of the file's own fields. If it also has new ones, a denied field may
        # be among them under another name, so the old name no longer counts.
        theirs = {match_key(name): name for name in (replaced.names if replaced is not None else ())}
        if self._known.keys() <= theirs.keys():
            self._known = theirs | self._known

    def loosely(self, typed: Iterable[str]) -> tuple[str, ...]:
        """For built-in and JSON policies, which may name fields that the profile lacks."""
        return tuple(self._known.get(match_key(name), field_name(name)) for name in typed)

    def strictly(self, typed: Iterable[str], place: Place) -> tuple[str, ...]:
        for name in typed:
            if match_key(name) not in self._known:
                raise self._source.error(place, self._why_unknown(name), name)
        return self.loosely(typed)

    def within(self, lists: L, place: Place) -> L:
        keys = [key for key in ("allow", "ask", "deny", "never") if key in type(lists).model_fields]
        return lists.model_copy(
            update={key: self.strictly(getattr(lists, key), (*place, key)) for key in keys}
        )

    def _why_unknown(self, name: str) -> str:
        key, parts = match_key(name), re.split("[,;]", name)
        if len(parts) > 1 and any(match_key(part) in self._known for part in parts):
            return 'an entry has several fields; give each its own quotes, like ["a", "b"]'
        written = (match_key(str(item)) for value in self._values for item in items(value))
        numbered = "@" in name or sum(map(str.isdigit, name)) >= 4
        if numbered or (key and any(key in text or (len(text) > 3 and text in key) for text in written)):
            hint = suggestion(name, self._profile.names)
            return f"an entry is not a field, and looks like a value; name the field that holds it{hint}"
        if not self._profile.names:
            return f"there is no field '{name}': add it under [profile], or pass --profile"
        return f"the profile has no field '{name}'{suggestion(name, self._profile.names)}"


class Audiences:
    """Turns the recipients in a file into addresses, and groups into their members."""

    def __init__(self, source: Source, file: PolicyFile) -> None:
        self._source = source
        self.groups: dict[str, tuple[str, ...]] = {}
        for typed, members in file.groups.items():
            name, place = field_name(typed), ("groups", typed)
            if name in POLICY_KEYS:
                raise source.error(place, "this is not a group; move it under [policy] or [[rules]]")
            if name in self.groups:
                raise source.error(place, "this group appears twice; keep one")
            self.groups[name] = self.addresses(members, place)
            if any(address.startswith(GROUP) for address in self.groups[name]):
                raise source.error(place, "a group cannot hold a group; list its members")

    def addresses(self, typed: Iterable[str], place: Place) -> tuple[str, ...]:
        found: list[str] = []
        for entry in typed:
            found += (own := addresses(entry))
            # In "Quill, Ada <ada@home.example>", anyone called "Quill" would count as Ada.
            if "<" in entry and len(own) > entry.count("<"):
                raise self._source.error(
                    place, "a name before <...> reads as a recipient; give the address alone"
                )
            if re.search(r"@\s", entry) and any(address.endswith("@") for address in own):
                raise self._source.error(place, "an address has a space after its @; remove it")
        return tuple(found)

    def patterns(self, typed: Iterable[str], place: Place) -> tuple[str, ...]:
        return tuple(self._pattern(address, place) for address in self.addresses(typed, place))

    def _pattern(self, address: str, place: Place) -> str:
        prefix, _, name = address.rpartition(":")
        if address.startswith(GROUP):
            if (group := field_name(address.removeprefix(GROUP))) not in self.groups:
                hint = suggestion(group, self.groups) or "; add it under [groups]"
                raise self._source.error(place, f"there is no group '{group}'{hint}", address)
            return GROUP + group
        # Any other word could be a handle. One that is nearly a group or "public" would match nobody.
        meant = None
        if nearest(prefix, ["group"], at_least=75):
            meant = GROUP + (nearest(name, self.groups) or "NAME")
        elif address in ("everyone", "everybody", "anyone", "anybody", "all") and address not in self.groups:
            meant = "*"
        elif "@" not in address and (group := field_name(address).removeprefix("group_")) in self.groups:
            meant = None if address == PUBLIC or not address[0].isalpha() else GROUP + group
        elif address[0].isalpha() and address != PUBLIC and not any(mark in address for mark in "@*:."):
            group_meant = nearest(address, self.groups, at_least=85)
            meant = GROUP + group_meant if group_meant else nearest(address, [PUBLIC], at_least=80)
        if meant:
            raise self._source.error(place, f"a recipient is misspelt; did you mean '{meant}'?", address)
        return address


def pattern_of(groups: Mapping[str, tuple[str, ...]], typed: str) -> str:
    """What someone typed, as a rule's `to` would read it."""
    found = Audiences(Source(""), PolicyFile(groups=dict(groups))).patterns([typed], ())
    if len(found) != 1 or found[0] == ME or not found[0].isprintable():
        raise InputError("give one recipient who is not you: an address, a handle, a pattern or a group")
    return found[0]


def is_one_recipient(groups: Mapping[str, tuple[str, ...]], reader: str) -> bool:
    """Whether a rule with this in its `to` would be for that reader and nobody else."""
    try:
        return pattern_of(groups, reader) == reader and not re.search(f"[*?]|^{GROUP}", reader)
    except InputError:
        return False
