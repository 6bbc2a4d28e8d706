"""Small video files as recorders write them, whose frames show their own index."""

from fractions import Fraction

import av
import numpy as np

SIZE = 64, 48


def picture(index):
    """Eight stripes that spell `index` in binary, above a plain floor."""
    image = np.full((SIZE[1], SIZE[0], 3), (90, 120, 150), np.uint8)
    image[:32] = np.repeat(40 + 170 * np.unpackbits(np.uint8(index)), 8)[:, None]
    return image


def pictures(count):
    return [picture(index) for index in range(count)]


def index_of(image):
    return int(np.packbits(image[8, 4::8, 1] > 128)[0])


def record(
    path,
    ticks,
    rate,
    codec="libx264",
    options=None,
    shift=0,
    images=None,
    pix_fmt="yuv420p",
    sound_s=0,
    **muxer,
):
    """Write `picture(tick)` at `(tick + shift) / rate` seconds, for each of `ticks`."""
    size = images[0].shape[1::-1] if images else SIZE
    with av.open(path, "w", container_options=muxer) as output:
        stream = output.add_stream(codec, rate, {"g": "10", **(options or {})})
        context = stream.codec_context
        (context.width, context.height), context.pix_fmt, context.thread_count = size, pix_fmt, 1
        if pix_fmt == "gray":
            context.color_range = av.video.reformatter.ColorRange.JPEG
        sound = output.add_stream("aac", 8000, layout="mono") if sound_s else None
        for tick, image in zip(ticks, images or map(picture, ticks), strict=True):
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts, frame.time_base = tick + shift, Fraction(1, rate)
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
        if sound:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * sound_s), np.float32), "fltp", "mono")
            silence.sample_rate, silence.pts = 8000, 0
            output.mux([*sound.encode(silence), *sound.encode(None)])
    return path


def spoil(path, indices):
    """Give the H.264 packets at `indices` an impossible length."""
    content = bytearray(path.read_bytes())
    with av.open(path) as container:
        for index, packet in enumerate(container.demux()):
            if index in indices:
                start = content.index(bytes(packet), packet.pos)
                content[start : start + 4] = b"\x7f\xff\xff\xff"
    path.write_bytes(content)
    return path
