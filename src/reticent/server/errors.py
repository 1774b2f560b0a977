"""Errors in the shape of OpenAI's. None repeats anything of the request."""

import logging
from collections.abc import Mapping

from starlette.responses import JSONResponse
from typing_extensions import TypedDict

from reticent.errors import InputError, StoreError, failure
from reticent.review.desk import ConflictError
from reticent.review.gate import RemovedError
from reticent.review.holds import QueueFullError
from reticent.server.backend import Json

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}

log = logging.getLogger(__name__)


class Problem(TypedDict):
    message: str
    type: str
    param: None
    code: str


class Error(TypedDict):
    error: Problem


class ApiError(Exception):
    def __init__(
        self, status: int, code: str, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.headers = status, code, dict(headers or {})

    @classmethod
    def of(cls, error: Exception) -> "ApiError":
        match error:
            case ApiError():
                return error
            case ConflictError():
                return cls(409, "conflict", str(error))
            case RemovedError():
                return cls(403, "person_removed", str(error))
            case InputError():
                return cls(400, "invalid_request", str(error))
            case QueueFullError():
                return cls(429, "queue_full", f"nothing was sent: {error}", {"retry-after": "60"})
            case StoreError():
                log.error("%s", error)
                return cls(503, "database_failed", f"nothing was sent, since {error}", {"retry-after": "5"})
        log.error("%s", failure(error))
        return cls(500, "internal_failure", f"nothing was sent: {failure(error)}")

    @property
    def body(self) -> Json:
        kind = "server_error" if self.status >= 500 else _TYPES.get(self.status, "invalid_request_error")
        return {"error": Problem(message=str(self), type=kind, param=None, code=self.code)}

    def response(self) -> JSONResponse:
        return JSONResponse(self.body, self.status, self.headers)
