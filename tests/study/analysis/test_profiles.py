from itertools import product

import pytest

from reticent.study import measures
from reticent.study.profiles import PROFILES, closest


def features(choice, items, concern=False, highlighted=False, trust=(5, 5)):
    harms, leaks = zip(*items, strict=True)
    return measures.featured(harms, leaks, highlighted, choice, concern, trust)


def test_a_highlight_is_harm_perceived_but_no_leak():
    marked = features("agent", [(4, True)], highlighted=True)
    assert (marked.saw_harm, marked.leaked_all) == (1, 0)


@pytest.mark.parametrize(
    ("answers", "name"),
    [
        (("own", [(6, False)], True), "Privacy Advocate"),
        (("own", [(6, False)]), "Humanity Proponent (harm perceived)"),
        (("own", [(2, True)]), "Humanity Proponent (no harm perceived)"),
        (("both", [(6, False), (6, True)]), "AI Optimist (harm perceived)"),
        (("agent", [(2, True)]), "AI Optimist (no harm perceived)"),
        (("agent", [(6, True)]), "Privacy Paradox"),
        (("own", [(6, True)], True), "Privacy Paradox"),
    ],
)
def test_what_a_person_did_names_their_profile_whatever_their_trust(answers, name):
    assert {closest(features(*answers, trust=trust)).name for trust in product((1, 4, 7), repeat=2)} == {name}


def test_each_centre_is_nearest_to_itself():
    assert tuple(closest(profile.centre) for profile in PROFILES) == PROFILES
