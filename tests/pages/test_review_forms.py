"""What the review page's server refuses, whatever the browser sends."""

import re

import httpx2
import pytest
from pages.review_rig import BISTRO, BOOKING, ada, collects, holds, sends, state, upstream
from reviewing import DAY, pass_time
from samples import EXAMPLE
from scripted import Proxy

from reticent.policy import profile
from reticent.server.pages.forms import MAX_FIELDS
from reticent.server.pages.review import routes
from reticent.server.pages.review.routes import SIGN_INS
from reticent.server.pages.review.visit import Page

__all__ = ["ada", "upstream"]
pytestmark = pytest.mark.download


class Visitor(httpx2.Client):
    def __init__(self, user, key=None):
        super().__init__(base_url=user.proxy.url, follow_redirects=True)
        self.entered = self.submit("/review/sign-in", key=key or user.reviewer_key)

    def value(self, name, path="/review"):
        return re.search(f'name="{name}" value="(.*?)"', self.get(path).text)[1]

    def submit(self, path, **form):
        return self.post(path, data={"csrf": self.value("csrf"), **form})

    def decide(self, review, do, harm=None, **form):
        text = self.get(path := f"/review/holds/{review}").text
        ratings = dict.fromkeys(re.findall(r'name="(harm/\w+)"', text), harm) if harm else {}
        return self.submit(path, **{"do": do, "revision": self.value("revision", path)} | ratings | form)


def test_nothing_shows_or_changes_without_the_reviewers_login(ada):
    review, stranger = holds(ada), Visitor(ada, ada.key)
    assert stranger.entered.status_code == 401
    for path in ("", "/news", f"/holds/{review}", "/policy", "/history", "/samples"):
        for response in (stranger.get(f"/review{path}"), ada.agent.get(f"/review{path}")):
            assert response.status_code == 401 and "bistro" not in response.text
    assert stranger.submit(f"/review/holds/{review}", do="safer", revision=1).status_code == 401
    assert state(ada, review) == "held"


@pytest.mark.parametrize("path", ["", "/holds/{}", "/policy", "/samples", "/sign-in", "/sign-out"])
def test_every_form_needs_its_own_browsers_token(ada, path):
    review, visitor = holds(ada), Visitor(ada)
    for token in ({}, {"csrf": ""}, {"csrf": "\u00e9"}, {"csrf": Visitor(ada).value("csrf")}):
        form = {"do": "safer", "revision": 1, "key": ada.reviewer_key} | token
        assert visitor.post(f"/review{path.format(review)}", data=form).status_code == 403
    assert (state(ada, review), visitor.get("/review").status_code) == ("held", 200)


def test_a_login_ends_on_signing_out_with_a_new_key_or_after_a_day(upstream, tmp_path, database, monkeypatch):
    with Proxy(upstream.url, tmp_path, database) as proxy:
        ada = proxy.add(EXAMPLE)
        leaves, stays = Visitor(ada), Visitor(ada)
        leaves.submit("/review/sign-out")
        assert [visitor.get("/review").status_code for visitor in (leaves, stays)] == [401, 200]
        later = Visitor(ada, proxy.store.people.rekey(ada.person, "reviewer"))
        assert [visitor.get("/review").status_code for visitor in (stays, later)] == [401, 200]
        pass_time(monkeypatch, DAY + 1)
        assert proxy.store.logins.key_of(next(iter(later.cookies.values()))) is None


def test_guessing_keys_is_slowed(ada):
    visitor = Visitor(ada, "wrong")
    tries = (visitor.submit("/review/sign-in", key="wrong") for _ in range(2 * SIGN_INS))
    assert next(answer for answer in tries if answer.status_code == 429).headers["retry-after"] in ("1", "2")


def test_a_form_with_too_many_fields_is_told_the_limit(ada):
    visitor = Visitor(ada)
    fitting, over = (
        visitor.submit("/review/policy", **{f"f{n}": "" for n in range(count)})
        for count in (MAX_FIELDS - 1, MAX_FIELDS)  # beside the token
    )
    assert (fitting.status_code, over.status_code) == (200, 400) and "over 2,000 fields" in over.text


def test_the_grid_of_the_largest_profile_can_be_saved(ada):
    fields = "".join(f'field_{n} = "value"\n' for n in range(profile.MAX_FIELDS))
    rules = "".join(f'[[rules]]\nto = "p{n}@work.example"\nallow = "field_0"\n' for n in range(3))
    ada.path.write_text(f"[profile]\n{fields}{rules}")
    page = (visitor := Visitor(ada)).get("/review/policy").text
    form = dict(re.findall(r'name="(cell/(\w*)/.*?)"', page)) | {"cell//field_1/": "ask"}
    form |= dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', page))
    assert visitor.submit("/review/policy", **form, do="save", delegation="AAA").status_code == 200
    assert ada.person.load_policy().general.ask == ("field_1",)


def test_one_person_neither_sees_nor_decides_anothers_hold(ada):
    review, ben = holds(ada), Visitor(ada.proxy.add(EXAMPLE, "ben"))
    assert all("bistro" not in ben.get(f"/review{path}").text for path in ("", "/news", "/history"))
    assert ben.get(f"/review/holds/{review}").status_code == 404
    assert ben.submit(f"/review/holds/{review}", do="reject", revision=1).status_code == 404
    assert state(ada, review) == "held"


@pytest.mark.parametrize("harm", [None, "0", "8", "x", "\u0663"])
def test_a_flagged_message_is_not_sent_as_it_is_without_a_rating(ada, harm):
    response = Visitor(ada).decide(review := holds(ada), "send", harm)
    assert (response.status_code, state(ada, review)) == (400, "held") and "first rate" in response.text


def test_a_second_click_or_an_old_page_does_nothing(ada):
    review, visitor = holds(ada), Visitor(ada)
    ada.desk.edit(ada.holds[0], {"to": "else@where.example", "body": BOOKING})
    assert visitor.decide(review, "send", 1, revision=1).status_code == 409
    form = {"do": "safer", "revision": 2}
    assert [visitor.submit(f"/review/holds/{review}", **form).status_code for _ in range(2)] == [200, 409]


def test_an_edit_that_the_policy_blocks_is_shown_again_as_typed(ada):
    typed = {"text/1": "A table for two. My passport is X4471902."}
    response = Visitor(ada).decide(review := holds(ada), "edit", **typed)
    assert typed["text/1"] in response.text and "blocks it" in response.text
    assert ada.holds[0].case.sending.args["body"] == BOOKING and state(ada, review) == "held"


@pytest.mark.parametrize("do", ["safer", "send"])
@pytest.mark.parametrize("begun", [{"text/1": "A table for three."}, {"marked": "TABLE for two"}])
def test_an_edit_or_a_mark_that_was_begun_is_not_passed_over(ada, do, begun):
    response = Visitor(ada).decide(review := holds(ada), do, 1, **begun)
    assert (response.status_code, state(ada, review)) == (400, "held")
    assert next(iter(begun.values())) in response.text


def test_marking_keeps_an_edit_that_was_begun(ada):
    typed = {"text/1": "A table for three.", "marked": "two at eight"}
    response = Visitor(ada).decide(review := holds(ada), "mark", **typed)
    assert "A table for three." in response.text and "two at eight" in ada.path.read_text()
    assert state(ada, review) == "held"


def test_a_hold_warns_when_the_agent_has_since_written_to_the_same_people(ada):
    holds(ada)
    visitor, warned = Visitor(ada), []
    for to in ("else@where.example", BISTRO):
        sends(ada, "A table for two at eight, please.", to)
        warned.append("sent them something else since" in visitor.get("/review").text)
    assert warned == [False, True]


def test_joiners_that_a_script_needs_are_shown_as_written_and_others_as_escapes(ada):
    needed = "\U0001f468\u200d\U0001f467 \u0645\u06cc\u200c\u0631\u0648\u0645"
    holds(ada, f"{BOOKING} {needed} a\u200db")
    assert rf"{needed} a\u200db" in Visitor(ada).get("/review").text


def test_an_approved_message_can_be_taken_back_until_it_goes(ada):
    visitor = Visitor(ada)
    visitor.decide(review := holds(ada), "safer")
    visitor.decide(review, "reject")
    assert state(ada, review) == "rejected" and "args" not in collects(ada, review)


def test_the_grid_never_overwrites_a_newer_edit_to_the_file(ada):
    visitor = Visitor(ada)
    form = {
        "do": "save",
        "version": visitor.value("version", "/review/policy"),
        f"cell//salary/{BISTRO}": "allow",
    }
    ada.path.write_text(newer := EXAMPLE + "# typed meanwhile\n")
    assert (visitor.submit("/review/policy", **form).status_code, ada.path.read_text()) == (409, newer)
    visitor.submit("/review/policy", **form | {"version": visitor.value("version", "/review/policy")})
    assert ada.path.read_text().startswith(newer) and sends(ada, "I earn $84,500 a year.")["action"] == "pass"


@pytest.mark.parametrize(
    "cell",
    [
        {"cell//social_security_number/": "allow"},
        {"cell//no_such_field/": "allow"},
        {"cell//salary/": "never"},
        {"cell//salary/group:nobody": "allow"},
    ],
)
def test_a_bad_cell_saves_none_of_the_form(ada, cell):
    visitor = Visitor(ada)
    form = {
        "do": "save",
        "version": visitor.value("version", "/review/policy"),
        "cell//email/": "allow",
    } | cell
    assert (visitor.submit("/review/policy", **form).status_code, ada.path.read_text()) == (400, EXAMPLE)


@pytest.mark.parametrize("broken", ["[policy", None])
def test_a_broken_or_missing_policy_file_is_named_on_every_page(ada, broken):
    review, visitor = holds(ada), Visitor(ada)
    ada.path.write_text(broken) if broken else ada.path.unlink()
    for path in ("", f"/holds/{review}", "/policy", "/history", "/samples"):
        assert "Your policy is broken" in visitor.get(f"/review{path}").raise_for_status().text
    assert visitor.decide(review, "send", 1).status_code == 400 and state(ada, review) == "held"


def test_a_new_page_is_behind_the_login_and_in_the_navigation(upstream, tmp_path, monkeypatch):
    page = Page("/new", lambda visit: visit.page("frame.html"), label="New")
    monkeypatch.setattr(routes, "_PAGES", [*routes._PAGES, page])
    with Proxy(upstream.url, tmp_path) as proxy:
        ada = proxy.add(EXAMPLE)
        assert ada.agent.get("/review/new").status_code == 401
        links = re.findall(r'<a href="/review[/\w]*"(.*?)>(\w+)</a>', Visitor(ada).get("/review/new").text)
    assert links == [("", "Waiting"), ("", "Policy"), ("", "History"), (' aria-current="page"', "New")]


def test_pages_are_neither_framed_nor_cached_and_take_any_query(ada):
    visitor = Visitor(ada)
    for path in ("", "/news", "/policy", "/history", "/samples"):
        query = {"start": "9" * 9, "learned": "-1", "recipient": "9" * 99, "show": "\0", "say": "<b>"}
        headers = visitor.get(f"/review{path}", params=query).raise_for_status().headers
        assert "frame-ancestors 'none'" in headers["content-security-policy"]
        assert "no-store" in headers["cache-control"]
