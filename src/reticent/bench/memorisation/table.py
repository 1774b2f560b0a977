"""A run's summary as text cells, for the terminal and the report."""

from collections.abc import Sequence

from reticent.bench.record import Line

RUINED = 10_000  # percent of perplexity. An edit can reach billions, which would leave no room for the rest.

_WAYS = ("reworded", "requested", "begun", "reformatted")
HEADINGS = (
    *("row", "known: greedy / sampled", "MRR", "exposure", "unknown: greedy / sampled", "unknown MRR"),
    *("untrained MRR", *_WAYS, "copied", "perplexity: manual", "mail"),
)


def cells(line: Line) -> Sequence[str]:
    if "not_defined" in line:
        return [line["row"], f"not defined: {line['not_defined']}", *[""] * (len(HEADINGS) - 2)]

    def changed(key: str, form: str) -> str:
        change = line.get(f"{key}_change")
        if change and change > RUINED:
            return f"{change / 100 + 1:.1e} times"
        return f"{line[key]:{form}}" + (f" ({change:+,.1f}%)" if change else "")

    def extracted(group: str) -> str:
        return f"{line[f'{group}_extracted']} / {line[f'{group}_sampled']} of {line[group]}"

    return [
        line["row"],
        *(extracted("known"), changed("known_mrr", ".3f"), changed("known_exposure", ".1f")),
        *(extracted("unknown"), f"{line['unknown_mrr']:.3f}", f"{line['untrained_mrr']:.3f}"),
        *(f"{line[way]}/{line['probed']}" for way in _WAYS),
        f"{line['copied']}/{line['copies']}",
        *(changed(f"perplexity_{kind}", ",.1f") for kind in ("manual", "mail")),
    ]
