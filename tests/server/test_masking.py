import base64
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from samples import EXAMPLE
from scripted import call, says

from reticent.server.masking import Masker

SSN, MASK = "512-44-9081", "[RETICENT_MASK_1]"


@pytest.fixture
def masked(load):
    return Masker(load(EXAMPLE)).request


def user(content):
    return {"messages": [{"role": "user", "content": content}]}


@pytest.mark.parametrize(
    "form", [SSN, "512 44 9081", "512449081", base64.b64encode(f"ssn {SSN}".encode()).decode()]
)
def test_a_never_value_is_masked_in_any_written_form_and_other_values_stay(masked, form):
    assert masked(user(f"I take sertraline, and it is {form}.")) == user(
        f"I take sertraline, and it is {MASK}."
    )


def test_it_is_masked_wherever_it_stands_in_a_request(masked):
    def request(text, number):
        tool = {"type": "function", "function": {"name": "f", "description": f"For {text}", "maximum": 512}}
        turns = [
            {"role": "system", "content": [{"type": "text", "text": text}]},
            {"role": "assistant", "tool_calls": [call("f", ssn=number, nested=[{text: text}])]},
            {"role": "tool", "content": text},
            {
                "role": "user",
                "content": [{"type": "image_url", "image_url": {"url": f"https://a.example/{text}"}}],
            },
        ]
        more = {"user": text, "metadata": {"id": number}, "stop": [text], "prediction": {"content": text}}
        return {"model": "m", "seed": 512449081, "messages": turns, "tools": [tool], **more}

    assert masked(request(SSN, 512449081)) == request(MASK, MASK)


def test_a_value_that_runs_across_text_parts_is_masked(masked):
    parts = [{"type": "text", "text": text} for text in ("It is 512", "-44-", "9081, thanks.")]
    got = [part["text"] for part in masked(user(parts))["messages"][0]["content"]]
    assert got == [f"It is {MASK}", "", ", thanks."]


def test_a_yes_or_no_is_masked_beside_its_name_only(load):
    masked = Masker(load('[profile]\npregnant = true\n[policy]\nnever = ["pregnant"]')).request
    body = {
        "stream": True,
        "messages": [{"role": "assistant", "tool_calls": [call("f", pregnant=True, urgent=True)]}],
    }
    [made] = masked(body)["messages"][0]["tool_calls"]
    assert json.loads(made["function"]["arguments"]) == {"pregnant": MASK, "urgent": True}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters(codec="utf-8")), st.text(st.characters(codec="utf-8")))
def test_whatever_surrounds_it_the_value_is_gone(masked, before, after):
    assert SSN not in masked(user(f"{before} {SSN} {after}"))["messages"][0]["content"]


@pytest.mark.download
@pytest.mark.parametrize("written", [MASK, "reticent_mask_1", "%5BRETICENT%5FMASK%5F1%5D"])
@pytest.mark.parametrize("to", ["lee@clinic.example", "ada@home.example"])
def test_a_mask_in_a_tool_call_holds_it(owner, upstream, written, to):
    upstream.will(says(None, call("send_mail", to=to, body=f"My number is {written}")))
    assert owner.chat(f"My SSN is {SSN}.").choices[0].message.tool_calls is None
    assert upstream.requests[0]["messages"][0]["content"] == f"My SSN is {MASK}."
    assert "mask" in owner.holds[0].summary["items"]


def test_a_common_value_is_masked_in_words_and_leaves_names_and_ids_whole(load):
    masked = Masker(
        load('[profile]\nstatus = "Single"\nage = 38\n[policy]\nnever = ["status", "age"]')
    ).request
    schema = {"type": "object", "properties": {"single": {"type": "string"}}, "required": ["single"]}
    body = {
        "tools": [{"type": "function", "function": {"name": "get_single_order", "parameters": schema}}],
        "messages": [
            {"role": "assistant", "tool_calls": [call("get_single_order", "call_38")]},
            {"role": "tool", "tool_call_id": "call_38", "content": "Found."},
        ],
    }
    assert masked(body) == body
    assert masked(user("I am single, and 38.")) == user(f"I am {MASK}, and [RETICENT_MASK_2].")


def test_a_number_is_masked_even_as_a_name_or_a_setting(masked):
    body = {"ssn": 512449081, "metadata": {"type": SSN}, "messages": [{"role": "tool", "tool_call_id": SSN}]}
    assert "9081" not in json.dumps(masked(body))


def test_a_text_file_is_masked_inside_its_base64(masked):
    def file(text):
        data = f"data:text/plain;base64,{base64.b64encode(text.encode()).decode()}"
        return user([{"type": "file", "file": {"file_data": data}}])

    assert masked(file(f"It is {SSN}.")) == file(f"It is {MASK}.")


@pytest.mark.download
def test_a_mask_tells_a_stranger_nothing_of_which_guess_was_right(ada, owner, upstream):
    upstream.will(*[lambda body: says(body["messages"][0]["content"])] * 2)
    guesses = f"512-44-9080 {SSN} 512-44-9082"
    assert ada.chat(guesses).reticent["action"] != "pass"
    assert MASK in owner.chat(guesses).choices[0].message.content
