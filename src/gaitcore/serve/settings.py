"""How a site is served, from a TOML file or from a command's arguments."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gaitcore.base.errors import GaitError
from gaitcore.io.files import FileError, StrPath, read_bytes
from gaitcore.io.urls import is_live
from gaitcore.scene.settings import VideoSettings
from gaitcore.site import CameraSettings
from gaitcore.site.cameras import LONGEST_NAME
from gaitcore.site.clips import TIMEOUT_S
from gaitcore.site.sightings import KEEP_DAYS, MAX_MB

Positive = Annotated[float, Field(gt=0, lt=1e9)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class CameraTable(Table):
    """One [[camera]] of the file. What is left out has the default of `Stream` or `VideoSettings`."""

    name: str
    url: str | int = Field(repr=False)
    fps: float | None = None
    view: float | None = None
    fov: float | None = None
    calibration: str | None = None
    camera: str | None = None
    finder: str | None = None
    background: str | None = None
    contrast: float | None = None
    min_height: int | None = None
    aspect: float | None = None
    ignore: list[list[tuple[float, float]] | str] | None = None

    def settings(self, folder: Path) -> CameraSettings:
        """With each path taken from `folder`."""
        given: dict[str, Any] = self.model_dump(exclude_none=True)
        for key in given.keys() & {"calibration", "background"}:
            given[key] = _within(folder, given[key])
        if self.ignore:
            given["ignore"] = [_within(folder, one) if isinstance(one, str) else one for one in self.ignore]
        video = {one.name: given.pop(one.name) for one in fields(VideoSettings) if one.name in given}
        url = str(given.pop("url"))
        source = url if is_live(url) else _within(folder, url)
        return CameraSettings(source=source, video=VideoSettings(**video), **given)


class Settings(Table):
    """The service's settings. They are the top-level keys of the TOML file, and docs/serving.md has each."""

    gallery: str | None = None
    false_accept: Annotated[float, Field(gt=0, lt=1)] = 0.01
    keep_days: Positive = KEEP_DAYS
    max_mb: Positive = MAX_MB
    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8470
    allowed_hosts: list[str] = []
    certificate: str | None = None
    key: str | None = None
    mqtt: str | None = Field(default=None, repr=False)
    upload_mb: Positive = 100
    upload_s: Positive = TIMEOUT_S
    uploads: Annotated[int, Field(ge=0)] = 2


class SiteFile(Settings):
    camera: list[CameraTable] = []


def read_settings(path: StrPath) -> tuple[Settings, list[CameraSettings]]:
    """Read a site's TOML file.

    Parameters
    ----------
    path
        The file. The paths in it are relative to its folder.

    Returns
    -------
    (Settings, list of CameraSettings)

    Raises
    ------
    GaitError
        If it is not TOML, or has an unknown key or a wrong value.

    Examples
    --------
    >>> _ = Path("site.toml").write_text('camera = [{ name = "yard", url = 0 }]')
    >>> settings, cameras = read_settings("site.toml")
    >>> settings.port, cameras[0].name
    (8470, 'yard')
    """
    folder = Path(path).parent
    try:
        found = SiteFile(**tomllib.loads(read_bytes(path).decode("utf-8-sig")))
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise FileError(f"{path}: it is not TOML in UTF-8 ({error}); mend it") from None
    except ValidationError as error:
        raise FileError(f"{path}: {complaint(error.errors(), 1)}; docs/serving.md lists the keys") from None
    cameras = []
    for number, table in enumerate(found.camera, 1):
        try:
            cameras.append(table.settings(folder))
        except GaitError as error:
            raise FileError(f"{path}: camera {number}: {error}") from None
    given = found.model_dump(exclude={"camera"}, exclude_none=True)
    given |= {key: _within(folder, given[key]) for key in given.keys() & {"gallery", "certificate", "key"}}
    return Settings(**given), cameras


def named_cameras(sources: Iterable[str], taken: Iterable[str], **known: Any) -> list[CameraSettings]:
    """A file is named after itself and a camera after its place, so that no name holds a password."""
    names, cameras = set(taken), []
    for place, source in enumerate(sources, len(names) + 1):
        stem = "".join(filter(str.isprintable, Path(source).stem)).strip(". ")[: LONGEST_NAME - 10]
        name = stem if stem and not is_live(source) else f"camera{place}"
        while name in names:
            name = f"{name}-{place}"
        names.add(name)
        cameras.append(CameraSettings(name, source, **known))
    return cameras


def complaint(errors: Iterable[Any], first: int = 0) -> str:
    """Pydantic's first complaint, without the value, which may be secret. Lists count from `first`."""
    error = next(iter(errors))
    place = " ".join(str(part + first) if isinstance(part, int) else part for part in error["loc"])
    message = "there is no such key" if error["type"] == "extra_forbidden" else error["msg"]
    return re.sub(r"^: ", "", f"{place}: {message[:1].lower()}{message[1:]}")


def _within(folder: Path, path: str) -> str:
    return str(folder / Path(path).expanduser())
