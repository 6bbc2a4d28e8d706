"""The page: one document with its style and scripts inside, which a browser lets load nothing else."""

import base64
import hashlib
from functools import cache
from pathlib import Path

from starlette.responses import HTMLResponse

FOLDER = Path(__file__).parent
SCRIPTS = ("common", "live", "regions", "sightings", "people", "site", "start")


def response(status: int = 200, headers: dict[str, str] | None = None) -> HTMLResponse:
    """The page, with its content security policy."""
    html, policy = _page()
    return HTMLResponse(html, status, {"Content-Security-Policy": policy, **(headers or {})})


@cache
def _page() -> tuple[str, str]:
    style, script = _text("page.css"), "\n".join(_text(f"{name}.js") for name in SCRIPTS)
    html = _text("page.html").replace("/* style */", style).replace("/* script */", script)
    return html, (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; img-src blob: data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )


def _text(name: str) -> str:
    return (FOLDER / name).read_text("utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
