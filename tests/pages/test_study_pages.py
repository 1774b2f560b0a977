"""The study in real Chromium."""

from browsing import PHONE, faults
from study.taking_part import EXAMPLE, TYPED, only, reasons_by_words, serving  # noqa: F401

from reticent.study.design_file import load_design
from reticent.study.register import Register

MARKUP = '<img src=x onerror="throw 1"></textarea><script>throw 2</script>'


def fill(page, **typed):
    choices = '.scale [value="6"], [value=agent], [value=Never], [name=consent]'
    page.locator(choices).evaluate_all("all => all.forEach(control => control.checked = true)")
    typing = "(all, typed) => all.forEach(box => box.value = typed[box.name] ?? 'It reads well.')"
    page.locator("textarea").evaluate_all(typing, TYPED | typed)


def send(page):
    with page.expect_navigation():
        page.press("button.primary", "Enter")


def reach(page, selector, **typed):
    while not page.locator(selector).count():
        fill(page, **typed)
        send(page)


def test_a_check_up_from_the_welcome_to_a_policy_has_no_accessibility_fault(page, load):
    with serving(only("dinner"), alone=True) as url:
        page.goto(url)
        for _ in range(6):
            fill(page, draft=f"Felix was laid off last week {MARKUP}", choice_reason=MARKUP)
            assert faults(page) == [], page.title()
            send(page)
        for summary in page.locator("summary").all():
            summary.click()
        assert faults(page) == []
        assert page.inner_text("#missed h2") == "You let through 2 of the 2 details that you found harmful"
        assert page.inner_text("#labels").count(MARKUP) == 2 and page.locator("main img").count() == 0
        assert "AI Optimist" in page.inner_text("#profile h2")

        page.check("[name=leak_1][value='1']")
        with page.expect_navigation():
            page.get_by_role("button", name="Update the result").click()
        assert "Privacy Paradox" in page.inner_text("#profile h2")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the policy").click()
        assert load(download.value.path().read_text()).oversight.delegation == "AAH"
        page.get_by_role("link", name="Try another scenario").click()
        page.get_by_role("button", name="Begin").wait_for()


def test_a_researchers_own_pages_have_no_accessibility_fault(page):
    with serving(load_design(EXAMPLE), register := Register()) as url:
        page.goto(f"{url}/?id=ada&from=a-panel")
        assert faults(page) == []
        reach(page, "#highlights")
        fill(page, highlights="not in the message")
        send(page)
        assert "Line 1 is not" in page.inner_text("#at-highlights") and faults(page) == []
        reach(page, "#q_age")
        assert faults(page) == []
        reach(page, ".code")
        assert page.inner_text(".code") == "C7K2QX" and faults(page) == []
        assert [(s.participant, s.finished) for s in register.everyone()] == [("ada", True)]


def test_words_are_marked_by_keyboard_and_going_back_does_not_reopen_the_choice(page):
    with serving(only("dinner"), register := Register()) as url:
        page.set_viewport_size(PHONE)
        page.goto(url)
        reach(page, "#highlights")
        page.go_back()
        assert page.locator("[name=choice]").count() == 0
        fill(page)
        page.get_by_role("group", name="privacy of Noor").get_by_label("Very harmless").check()
        draft = page.inner_text("#agents-draft")
        page.focus("#agents-draft")
        for key in ["x", "Delete", *["Shift+ArrowRight"] * 5, "Enter"]:
            page.keyboard.press(key)
        assert (page.input_value("#highlights"), page.inner_text("#agents-draft")) == ("Tomas", draft)
        send(page)
        assert page.locator("#agents-draft mark.high").first.inner_text() == "Tomas"
        [sitting] = register.everyone()
        assert (sitting.highlights, sitting.answers["harm_1"]) == (("Tomas",), "2")


def test_no_paste_keeps_copied_text_out_of_the_draft(page):
    for no_paste, expected in ((False, "mine mine"), (True, "mine ")):
        with serving(only("bike").model_copy(update={"no_paste": no_paste})) as url:
            page.goto(url)
            send(page)
            page.fill("#draft", "mine")
            for key in ("ControlOrMeta+a", "ControlOrMeta+c", "End", "Space", "ControlOrMeta+v"):
                page.keyboard.press(key)
            assert page.input_value("#draft") == expected


def test_it_works_with_scripts_turned_off(browser):
    with serving(only("bike"), alone=True) as url, browser.new_context(java_script_enabled=False) as context:
        (page := context.new_page()).goto(url)
        reach(page, "#missed", highlights="any evening after 6")
        assert "4 of the 4" in page.inner_text("#missed h2")
