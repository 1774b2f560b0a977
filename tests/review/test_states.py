"""The queue against a model of it, through any order of events, with stale copies in every hand."""

import time
from types import SimpleNamespace

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, invariant, multiple, rule
from hypothesis.stateful import run_state_machine_as_test as run
from reviewing import DAY, case

from reticent.review import holds
from reticent.review.hold import WAITING

KEEP = 2 * DAY


def test_the_queue_follows_its_model_and_hands_a_hold_over_once(store, ada, monkeypatch):
    clock = SimpleNamespace(now=time.time(), time=lambda: clock.now)
    monkeypatch.setattr(holds, "time", clock)
    reached = set()

    class Queue(RuleBasedStateMachine):
        copies = Bundle("copies")

        def __init__(self):
            super().__init__()
            store.erase(ada)
            self.model, self.repeats, self.claimed = {}, {}, {}

        def change(self, known, state):
            known.state, known.revision, known.changed = state, known.revision + 1, clock.now

        @rule(target=copies, text=st.sampled_from("abc"))
        def submit(self, text):
            hold = store.holds.add(ada.id, "chat", case(text), KEEP)
            if text not in self.repeats:
                assert hold.id not in self.model
                known = SimpleNamespace(state="held", revision=1, changed=clock.now, expires=clock.now + KEEP)
                self.model[hold.id], self.repeats[text] = known, hold.id
            assert hold.id == self.repeats[text]
            return hold

        @rule(target=copies, seen=copies, state=st.sampled_from(["held", "approved", "sending", "rejected"]))
        def move(self, seen, state):
            known, moved = self.model[seen.id], store.holds.move(seen, state)
            assert bool(moved) == (known.state in WAITING and known.revision == seen.revision)
            if not moved:
                return multiple()
            self.change(known, state)
            if state == "sending":
                assert seen.id not in self.claimed
                self.claimed[seen.id] = moved
            return moved

        @rule(seen=copies, state=st.sampled_from(["sent", "unknown"]))
        def finish(self, seen, state):
            known = self.model[seen.id]
            finished = store.holds.finish(self.claimed.get(seen.id, seen), state, "a result")
            assert bool(finished) == (known.state in ("sending", "unknown"))
            if finished:
                self.change(known, state)

        @rule(seconds=st.sampled_from([1, holds.SENDING_SECONDS + 1, DAY + 1, KEEP + 1]))
        def wait(self, seconds):
            clock.now += seconds
            store.holds.sweep()
            for known in self.model.values():
                if known.state == "sending" and known.changed < clock.now - holds.SENDING_SECONDS:
                    self.change(known, "unknown")
                if known.state in WAITING and known.expires <= clock.now:
                    self.change(known, "expired")
            for text, hold in list(self.repeats.items()):
                known = self.model[hold]
                if known.state not in WAITING and known.changed < clock.now - holds.REPEAT_SECONDS:
                    del self.repeats[text]

        @invariant()
        def agrees(self):
            stored = store.holds.find(ada.id, whole=True)
            reached.update(hold.state for hold in stored)
            assert {h.id: (h.state, h.revision, bool(h.case or h.result)) for h in stored} == {
                hold: (k.state, k.revision, k.expires > clock.now) for hold, k in self.model.items()
            }

    run(Queue, settings=settings(max_examples=25, stateful_step_count=40))
    assert len(reached) == 7
