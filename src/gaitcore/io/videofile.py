"""The pictures of a video file, numbered by a first pass over its packets' timestamps."""

from array import array
from collections import deque
from collections.abc import Callable, Generator, Iterator
from itertools import islice
from pathlib import Path

import av
import numpy as np

from gaitcore.base.limits import MAX_FRAMES, check_frames
from gaitcore.io import timestamps
from gaitcore.io.decoding import DECODE_ORDER_FORMATS, Source, damage_note, open_file, undecodable
from gaitcore.io.files import DEFAULT_FPS, FileError

# A pause is lost footage, and not a slower rate, if it is this long and this many times its neighbours.
HOLE_S, HOLE_RATIO = 0.4, 4
# A clip that was cut without recoding may open with this many frames that refer to what was cut off.
LEADING_FRAMES = 3


class VideoFile:
    """What `Video` reads a file with. `note` gets each sentence on damage or loss."""

    def __init__(self, path: Path, fps: float | None, note: Callable[[str | None], None]) -> None:
        self._path, self._note = path, note
        with open_file(path) as source:
            self.pixel_aspect = source.pixel_aspect
            steps, order = self._scan(source)
            self.fps, numbers = self._number(source, steps, fps)
            note(source.check_length())
            codec_fps = float(source.codec.framerate or 0)
        self._numbers = np.zeros(self._packet_count, int)  # of each packet's frame
        self._numbers[order] = numbers
        self.frame_count = len(numbers)
        # Camcorders store each field in a packet of its own.
        if self.first.interlaced_frame and abs(self.fps - 2 * codec_fps) < 0.1:
            self.fps, self._numbers = self.fps / 2, self._numbers // 2
            self.frame_count //= 2

    def _scan(self, source: Source) -> tuple[np.ndarray, np.ndarray]:
        """Seconds between the frames that are shown (NaN if unknown), and the indices of their packets."""
        rows = array("d")

        def listed() -> Iterator[av.Packet]:
            for packet in islice(source.packets(), MAX_FRAMES + 1):
                pts, dts = (np.nan if stamp is None else stamp for stamp in (packet.pts, packet.dts))
                rows.extend((pts, dts, packet.is_discard))
                yield packet

        # The first picture shows the size and orientation. The other packets are only listed.
        if (first := next(source.decode(packets := listed(), 1), None)) is None:
            raise undecodable(self._path)
        self.first = first
        deque(packets, 0)
        shown_at, decoded_at, hidden = np.array(rows).reshape(-1, 3).T
        self._packet_count = len(hidden)
        check_frames(self._packet_count, self._path)
        shown = np.flatnonzero(hidden == 0)
        self._decode_order = (
            not source.timed or source.format in DECODE_ORDER_FORMATS or np.isnan(shown_at).any()
        )
        seconds = (decoded_at if self._decode_order else shown_at)[shown] * source.tick_s
        if len(known := np.flatnonzero(np.isfinite(seconds))) > 1:
            seconds = np.interp(np.arange(len(seconds)), known, seconds[known])
        reordered = not self._decode_order and (source.codec.has_b_frames or (shown_at > decoded_at).any())
        order = timestamps.display_order(seconds, bool(reordered))
        return np.diff(seconds[order]), shown[order]

    def _number(self, source: Source, steps: np.ndarray, fps: float | None) -> tuple[float, np.ndarray]:
        if source.timed and (rate := timestamps.full_rate(steps, source.stated_fps)):
            numbers = timestamps.frame_numbers(steps, rate)
            self._note_breaks(steps, numbers / rate)
            return rate, numbers
        if len(steps) and not (fps or source.stated_fps):
            self._note(f"the video states no frame rate, so {DEFAULT_FPS:g} is assumed; give its own (--fps)")
        return fps or source.stated_fps or DEFAULT_FPS, np.arange(len(steps) + 1)

    def _note_breaks(self, steps: np.ndarray, seconds: np.ndarray) -> None:
        jumps = (steps < -timestamps.RESET_S) | (steps > timestamps.LONGEST_PAUSE_S)
        if jumps.any():
            self._note(f"the video's clock jumps at {seconds[jumps.argmax()]:.1f} s, so later times are off")
        pauses = np.diff(seconds)
        beside = np.maximum(np.append(pauses[1:], 0), np.append(0, pauses[:-1]))
        if (holes := ~jumps & (pauses > np.maximum(HOLE_S, HOLE_RATIO * beside))).any():
            self._note(
                f"the video has no frames for {pauses[holes].sum():.1f} s in all, "
                f"first after {seconds[holes.argmax()]:.1f} s"
            )

    def pictures(self, threads: int) -> Generator[tuple[int, av.VideoFrame]]:
        """Decode the file from its start, and give each picture with its number."""
        numbers = self._numbers
        count, number, index, origin, delay = 0, -1, -1, 0, 0
        with open_file(self._path) as source:
            for picture in source.decode(self._indexed(source), threads):
                if not count and picture.dts is not None and picture.pts is not None:
                    delay = picture.dts - picture.pts
                # With no display times, a picture takes its turn from the packet that pushed it out.
                stamp = picture.dts if self._decode_order else picture.pts
                index = index + 1 if stamp is None else stamp - delay * self._decode_order
                due = int(numbers[min(max(index, 0), len(numbers) - 1)])
                origin = origin if count else due
                count, number = count + 1, max(number + 1, due - origin)
                yield number, picture
        if not count:
            raise undecodable(self._path)
        lost = self.frame_count - count
        if source.damaged and lost > count:
            raise FileError(
                f"{self._path}: only {count} of its {self.frame_count} frames can be decoded, so it is "
                "damaged; copy it again, or keep what is left with `ffmpeg -i IN OUT.mp4`"
            )
        if source.damaged or lost > LEADING_FRAMES:
            self._note(damage_note(lost, source.damaged))

    def _indexed(self, source: Source) -> Iterator[av.Packet]:
        """The packets with their indices as timestamps, which the decoder hands on to their pictures."""
        for index, packet in enumerate(islice(source.packets(), self._packet_count)):
            packet.pts = packet.dts = index
            yield packet
