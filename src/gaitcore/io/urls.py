"""Tell a URL from a path, and keep its secrets out of everything that is shown or stored."""

import os
import re
from collections.abc import Iterable
from pathlib import PurePath

from gaitcore.base.errors import GaitError

HIDDEN = "***"
# pathlib leaves one of the two slashes, so the usual schemes are known with one too.
SCHEME = re.compile(r"[a-z][a-z\d+.-]+://|(?<![a-z])(?:rt[sm]p[st]?|https?|srt|ftp):[/\\]", re.IGNORECASE)
# A host and its port, up to where a path, a query or a camera's own fields begin.
HOST = re.compile(r"(?:\[[\da-f:.]+\]|[\w.-]*)(?::\d+(?![^/\\?#&; ]))?", re.IGNORECASE)
# An address that was typed without its scheme: user:password@host, or an IP address and a path.
NO_SCHEME = re.compile(r"[^/\\:]+:(?![/\\]).*@|\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?/.*=")


def is_url(source: object) -> bool:
    return bool(SCHEME.match(str(source)))


def is_live(source: str) -> bool:
    """Whether `source` is a device number, a device or a URL, rather than a file."""
    return is_url(source) or bool(re.match(r"\d+$|/dev/video\d", source))


def redacted(source: object) -> str:
    """`source` as text that is safe to show: of a URL, only the scheme, the host and the port stay.

    A stream key looks like any other part of a path, so the whole path is hidden. A file's path comes back
    as it is.

    Examples
    --------
    >>> redacted("rtsp://admin:p@ssword@10.0.0.5:554/main?token=abc")
    'rtsp://10.0.0.5:554/***'
    """
    text = os.fsdecode(source) if isinstance(source, bytes | os.PathLike) else str(source)
    if not (scheme := SCHEME.search(text)):
        return text
    user, _, address = text[scheme.end() :].rpartition("@")
    # After one of these signs, an @ may lie within a secret, and then what follows it is no host.
    if re.search(r"[/\\?#&; ]", user):
        return text[: scheme.end()] + HIDDEN
    host = "".join(HOST.findall(address)[:1])
    rest = address[len(host) :]
    ending = rest if rest in ("", "/") else f"/{HIDDEN}" if host else HIDDEN
    return text[: scheme.end()] + host + ending


def without_passwords(text: str, arguments: Iterable[str]) -> str:
    """`text` with each URL among a command's `arguments` `redacted`, also if it was quoted or made a path."""
    for argument in sorted(arguments, key=len, reverse=True):
        if scheme := SCHEME.search(argument):
            url = argument[scheme.start() :]
            for form in (url, str(PurePath(url))):
                for spelling in (repr(form)[1:-1], form):
                    text = text.replace(spelling, redacted(url))
    return text


def refuse_url(source: object) -> None:
    """Raise a GaitError, which shows no password, if `source` is a URL where a path belongs."""
    if SCHEME.search(str(source)):
        raise GaitError(
            f"{redacted(source)}: this is a URL, and only `watch` and `serve` read streams; "
            "give a file or a folder"
        ) from None
    if NO_SCHEME.match(str(source)) and not os.path.lexists(str(source)):
        raise GaitError(
            "no such file; if that is a camera's address, start it with rtsp:// or http://"
        ) from None
