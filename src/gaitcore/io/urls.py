"""Tell a URL from a path, and keep its password out of everything that is shown or stored."""

import os
import re
from collections.abc import Iterable
from pathlib import PurePath

from gaitcore.base.errors import GaitError

HIDDEN = "***"
# pathlib leaves one of the two slashes, so the usual schemes are known with one too.
SCHEME = re.compile(r"[a-z][a-z\d+.-]+://|(?<![a-z])(?:rt[sm]p[st]?|https?|srt|ftp):[/\\]", re.IGNORECASE)
# A field in a path whose name says that it is secret: /user=admin&password=x, /user=admin_pwd=x, /token/x.
SECRET_FIELD = re.compile(
    r"(?:pass|pwd?|psw|secret|token|auth|key|sig|cred|login)[a-z_-]*(?:[=:]|%3d)"
    r"|/(?:pass(?:word|wd)?|pwd|secret|token|auth|key)/",
    re.IGNORECASE,
)
NOT_A_PORT = re.compile(r"[^:/\[]*:(?!\d*(?:/|$))")


def is_url(source: object) -> bool:
    return bool(SCHEME.match(str(source)))


def is_live(source: str) -> bool:
    """Whether `source` is a device number, a device or a URL, rather than a file."""
    return is_url(source) or bool(re.match(r"\d+$|/dev/video\d", source))


def redacted(source: object) -> str:
    """`source` as text that is safe to show: a URL loses whatever could hold a password.

    That is its user and password, its query, and its path from the first field that is named like a
    secret. A password may hold any character, so too much is hidden rather than too little.
    A path comes back as it is.

    Examples
    --------
    >>> redacted("rtsp://admin:p@ss/word@10.0.0.5:554/main?token=abc")
    'rtsp://10.0.0.5:554/main'
    >>> redacted("rtsp://10.0.0.5/user=admin&password=abc&channel=1")
    'rtsp://10.0.0.5/user=admin&password=***'
    """
    text = os.fsdecode(source) if isinstance(source, bytes | os.PathLike) else str(source)
    if not (scheme := SCHEME.search(text)):
        return text
    head, rest = text[: scheme.end()], text[scheme.end() :]
    # An @ may end the user's part or lie in a later secret. Only what is safe in both readings is shown.
    start, stop, ending = rest.rfind("@") + 1, len(rest), ""
    if query := re.search(r"[?#]| \w+=", rest):
        stop = query.start()
    host_end = len(re.split(r"[/\\&;]", rest, maxsplit=1)[0])
    if field := SECRET_FIELD.search(rest, host_end, stop):
        stop, ending = field.end(), HIDDEN
    elif not start and (port := NOT_A_PORT.match(rest, 0, stop)):  # a shell has cut the URL off before its @
        stop, ending = port.end(), HIDDEN
    return head + (rest[start:stop] + ending if start <= stop else HIDDEN)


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
    if is_url(source):
        raise GaitError(
            f"{redacted(source)}: this is a URL, and only `watch` reads streams; give a file or a folder"
        ) from None
