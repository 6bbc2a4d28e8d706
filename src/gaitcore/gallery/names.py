"""What a person may be called."""

import unicodedata

from gaitcore.base.errors import ArrayError

LONGEST_NAME = 1000


def checked_name(name: str) -> str:
    """A name with no outer spaces, in one Unicode form: systems spell accents differently."""
    if not isinstance(name, str) or not name.strip() or len(name) > LONGEST_NAME:
        raise ArrayError(f"{name!r:.40} is no name; give text of 1 to {LONGEST_NAME} characters")
    if any(unicodedata.category(character) == "Cs" or character == "\0" for character in name):
        raise ArrayError(f"the name {name!r} holds bytes that are not text; type it in UTF-8")
    return unicodedata.normalize("NFC", name.strip())
