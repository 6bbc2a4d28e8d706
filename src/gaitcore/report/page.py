"""One self-contained HTML page, from a Jinja2 template in templates/. Every value is escaped."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from gaitcore.base.errors import GaitError
from gaitcore.io.bundles import write_private
from gaitcore.io.files import FileError, StrPath, reading

try:
    import jinja2
except ModuleNotFoundError as error:
    raise GaitError(f'reports need Jinja2 ({error}); install the extra "plot", or jinja2') from None

# How templates/page.html starts. Only a file that starts so is ever replaced.
SIGNATURE = b"<!doctype html>\n<!-- gaitcore report -->\n"
TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("gaitcore.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class Figure:
    """An image that is embedded in the page, above the lines of its caption."""

    content: bytes
    kind: str  # as in the media type: "png" or "svg+xml"
    caption: tuple[str, ...]
    width: int | None = None  # on the page, for an image whose pixels are shown enlarged

    @property
    def url(self) -> str:
        """The image as a data URL."""
        return f"data:image/{self.kind};base64,{base64.b64encode(self.content).decode()}"


# Figures that stand side by side, under a title that may be empty.
Row = tuple[str, Sequence[Figure]]


def picture(pixels: np.ndarray, *caption: str) -> Figure:
    """A (height, width) image in 0..1, drawn dark on white at twice its size."""
    png = cv2.imencode(".png", np.rint(255 * (1 - pixels.clip(0, 1).astype(float))).astype(np.uint8))[1]
    return Figure(png.tobytes(), "png", caption, 2 * pixels.shape[1])


def check_destination(path: StrPath) -> None:
    """Raise FileError if a report cannot go to `path`, or would replace anything but an earlier report."""
    path = Path(path)
    if not path.parent.is_dir():
        raise FileError(f"{path}: there is no folder {path.parent}; create it, or choose another")
    with reading(path):
        if path.is_file():
            with path.open("rb") as file:
                if file.read(len(SIGNATURE)) in (SIGNATURE, b""):
                    return
        if path.exists():
            raise FileError(f"{path} exists and is not a gaitcore report; choose another name")


def write_page(path: StrPath, template: str, **values: object) -> None:
    """Write the page whole or not at all, readable by its owner alone: it may show how people walk."""
    check_destination(path)
    text = TEMPLATES.get_template(template).render(values)
    write_private(path, text.encode(errors="backslashreplace"))
