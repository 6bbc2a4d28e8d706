"""Open containers with PyAV, and read their packets and frames past any damage.

Importing this module loads FFmpeg, so others import it only when they meet a video.
"""

import math
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from gaitcore.base import limits
from gaitcore.io.files import FileError, reading
from gaitcore.io.timestamps import plausible

# A source that names another, as a playlist does, is held to these too. None of them reads a file.
NETWORK_PROTOCOLS = "http,https,httpproxy,tcp,tls,udp,rtp,srtp,srt,rtmp,rtmps,rtmpt,mmsh,mmst,ftp,crypto"
# These containers store when a frame is decoded, and not when it is shown.
DECODE_ORDER_FORMATS = ("avi", "asf")
# These state how long their longest stream is. For most others, FFmpeg guesses from what is there.
STATED_LENGTH_FORMATS = ("matroska", "flv", "asf", "hls")
# An AVI that was written to a pipe has this in place of its frame count.
UNKNOWN_COUNT = 1 << 30
# A recording with less than this share of its stated length is refused.
WHOLE_SHARE = 0.9
# Streams end within this of the length that their header states.
LENGTH_SLACK_S = 0.25
# A demuxer that fails this often in a row has reached the end of what it can read.
RETRIES = 20
# FFmpeg advises against more decoding threads than this.
MOST_THREADS = 16


def undecodable(name: object) -> FileError:
    return FileError(
        f"{name}: no frame can be decoded, so it is cut short, damaged or not a video; "
        "copy it again, or convert it to H.264"
    )


class Source:
    """An open container and its video stream. It keeps count of how much has been read, and of damage."""

    def __init__(self, container: InputContainer, name: object) -> None:
        # Cover art is a video stream too.
        streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
        if not (streams := [stream for stream in streams if stream.codec_context]):
            raise undecodable(name)
        self.container, self.name, self.stream = container, name, streams[0]
        self.codec = self.stream.codec_context
        limits.check_image_size(self.codec.width, self.codec.height, name)
        self.format = container.format.name.partition(",")[0]
        self.tick_s = float(self.stream.time_base or 0)
        self.pixel_aspect = float(self.stream.sample_aspect_ratio or 1)
        bare = container.format.flags & av.format.Flags.no_timestamps.value
        self.timed = not (bare or self.format.endswith(("_pipe", "mpjpeg")))
        self.stated_fps = plausible(
            float((self.stream.guessed_rate if self.timed else self.codec.framerate) or 0)
        )
        self.damaged = 0  # packets and frames that FFmpeg found fault with
        self.failed = False  # whether reading ended in an error
        self._count, self._position = 0, 0
        self._ends: dict[int, int] = {}

    @property
    def has_end(self) -> bool:
        """Whether it is a recording, whose size or length is known, and not a camera."""
        if self.format == "avi" and self.stream.frames >= UNKNOWN_COUNT:
            return False
        return (self.container.size or 0) > 0 or (self.container.duration or 0) > 0

    def packets(self, retries: int = RETRIES, timeout_s: float = math.inf) -> Iterator[av.Packet]:
        """The video's packets, as they are stored. They end if only sound has come for `timeout_s`."""
        failures, video, deadline = 0, self.stream.index, time.monotonic() + timeout_s
        while failures <= retries:
            try:
                for packet in self.container.demux():
                    if not packet.size:
                        continue
                    failures, index = 0, packet.stream_index
                    if (start := packet.dts if packet.pts is None else packet.pts) is not None:
                        self._ends[index] = max(self._ends.get(index, 0), start + (packet.duration or 0))
                    if index == video:
                        self._count, self._position = self._count + 1, packet.pos or self._position
                        yield packet
                        deadline = time.monotonic() + timeout_s
                    elif time.monotonic() > deadline:
                        raise TimeoutError
                return
            except av.FFmpegError, OSError:
                failures += 1
        self.failed = True

    def decode(self, packets: Iterable[av.Packet], threads: int) -> Iterator[av.VideoFrame]:
        """The frames of `packets`, in display order. A damaged packet costs only its own."""
        self.codec.thread_count, self.codec.thread_type = min(threads, MOST_THREADS), "AUTO"
        self.codec.options = {"max_pixels": str(2 * limits.MAX_IMAGE_PIXELS)}  # with room for padding
        for packet in packets:
            yield from self._decode(packet)
        yield from self._decode(None)

    def _decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            frames = self.codec.decode(packet)
        except av.FFmpegError:
            self.damaged += 1
            return []
        self.damaged += any(frame.is_corrupt for frame in frames) or bool(packet and packet.is_corrupt)
        return frames

    def check_length(self, downloaded: bool = False) -> str | None:
        """After the last packet: a note if a little of the recording is missing, and an error if much is."""
        reached, stated = self._length_s()
        if stated - reached > LENGTH_SLACK_S:
            share, found = reached / stated, f"the video ends after {reached:.1f} of its {stated:.1f} seconds"
        elif (downloaded or self.failed) and not stated and (size := self.container.size or 0) > 0:
            share = self._position / size
            found = f"the video ends after {share:.0%} of its bytes"
            if share >= WHOLE_SHARE and not self.failed:
                return None
        else:
            return "the end of the video cannot be read" if self.failed else None
        if share < WHOLE_SHARE:
            raise FileError(
                f"{self.name}: {found}, so it is cut short or damaged; "
                "copy it again, or keep what is left with `ffmpeg -i IN -c copy OUT`"
            )
        return f"{found}, so it is cut short or damaged"

    def _length_s(self) -> tuple[float, float]:
        """The seconds that have been read, and those that the header states, or 0."""
        if self.format in STATED_LENGTH_FORMATS:
            streams = self.container.streams
            ends = [end * float(streams[index].time_base or 0) for index, end in self._ends.items()]
            # Where the header states no length, FFmpeg guesses one and gives it to each stream.
            guessed = self.format in ("matroska", "flv") and self.stream.duration
            return max(ends, default=0), 0 if guessed else (self.container.duration or 0) / av.time_base
        reached = (self._ends.get(self.stream.index, 0) - (self.stream.start_time or 0)) * self.tick_s
        if self.format not in ("avi", "mov") or not 0 < self.stream.frames < UNKNOWN_COUNT:
            return reached, 0
        # The count alone cannot tell: it includes frames that an edit list hides, and an AVI's empty ones.
        ticks = self.stream.frames if self.format == "avi" else self.stream.duration or 0
        return reached, reached if self._count >= self.stream.frames else ticks * self.tick_s


def damage_note(lost: int, damaged: int) -> str | None:
    """A sentence on `lost` frames and `damaged` packets, if there are any."""
    found = [f"{damaged} damaged packet{'s' * (damaged > 1)}"] * (damaged > 0)
    found += [f"{lost} frame{'s' * (lost > 1)} that cannot be decoded"] * (lost > 0)
    return f"the video has {' and '.join(found)}" if found else None


@contextmanager
def open_file(path: Path) -> Iterator[Source]:
    """Open a local file. FFmpeg gets its bytes but no name and no protocol, so it can open nothing else."""
    with reading(path):
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    with os.fdopen(descriptor, "rb", buffering=0) as file:
        try:
            container = av.open(file, "r", container_options={"protocol_whitelist": "none"})
        except av.FFmpegError, OSError:
            raise undecodable(path) from None
        with container:
            yield Source(container, path)


@contextmanager
def open_url(url: str, name: str, timeout_s: float) -> Iterator[Source]:
    """Open a stream or a recording on the network. Errors show `name`, as FFmpeg's would show a password."""
    options = {"protocol_whitelist": NETWORK_PROTOCOLS}
    if url.startswith("rtsp"):
        options["rtsp_flags"] = "prefer_tcp"  # UDP loses packets, and with them frames
    # Probing must end well within the timeout, which covers all of opening.
    options |= {"analyzeduration": str(int(timeout_s / 5 * av.time_base))}
    try:
        container, cause = av.open(url, "r", container_options=options, timeout=timeout_s), ""
    except (av.FFmpegError, OSError, UnicodeError) as error:
        container = None
        cause = "no answer" if isinstance(error, av.ExitError) else getattr(error, "strerror", "bad address")
    if container is None:  # raised out here, so that the error keeps no link to FFmpeg's
        raise FileError(f"{name}: cannot open this stream ({cause}); check that it is on, and its address")
    with container:
        yield Source(container, name)
