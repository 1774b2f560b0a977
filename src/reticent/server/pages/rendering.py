"""Templates to responses. Everything that a template prints is escaped, and a page runs only our scripts."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.responses import HTMLResponse, RedirectResponse
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; "
        "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "cache-control": "no-store",
    "referrer-policy": "same-origin",  # With no-referrer, a form's Origin is "null", which is refused.
    "x-content-type-options": "nosniff",
}
_SHARED = Path(__file__).parent


class Site:
    """The `templates` and `static` in one folder, with the shared ones. Its files lie under `root`/static."""

    def __init__(self, folder: Path, root: str, filters: Mapping[str, Callable[..., Any]] = {}) -> None:
        self._folder, self._static = folder, f"{root}/static"
        self._templates = Environment(
            loader=FileSystemLoader([folder / "templates", _SHARED / "templates"]),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.globals["static"] = self._static
        self._templates.filters.update(filters)

    @property
    def files(self) -> Mount:
        shared: list[str | tuple[str, str]] = [(__package__ or "", "static")]
        return Mount(self._static, StaticFiles(directory=self._folder / "static", packages=shared))

    def html(self, template: str, /, **values: Any) -> str:
        # JSON can spell half of a character, which UTF-8 cannot.
        text = self._templates.get_template(template).render(values)
        return text.encode(errors="backslashreplace").decode()

    def page(self, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
        return HTMLResponse(self.html(template, **values), status, HEADERS)


def see(path: str) -> RedirectResponse:
    """After a form, so that a reload does not send it again."""
    return RedirectResponse(path, 303, HEADERS)
