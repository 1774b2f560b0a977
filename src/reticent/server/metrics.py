"""Prometheus metrics. Which fields were found is for each person's reviewer alone."""

from collections import defaultdict
from collections.abc import Iterable

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest

from reticent.review.gate import Outcome


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter("reticent_requests", "Requests.", ["route", "status"], registry=registry)
        self._seconds = Histogram("reticent_request_seconds", "Time to answer.", ["route"], registry=registry)
        self._checks = Counter("reticent_checks", "Messages and tool calls.", ["action"], registry=registry)
        self._findings: dict[str, Counter] = defaultdict(
            lambda: Counter("reticent_findings", "Messages with a finding.", ["item"], registry=None)
        )

    def request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def outcomes(self, person: str, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            self._checks.labels(outcome.action).inc()
            for item in outcome.items:
                self._findings[person].labels(item).inc()

    def text(self, person: str | None) -> bytes:
        own = generate_latest(self._findings[person]) if person else b""
        return generate_latest(self._registry) + own
