"""Small videos whose frames tell their own number, in any container."""

from fractions import Fraction

import av
import numpy as np


def numbered(number, height=48, width=64):
    """A picture with a stripe for each of the number's eight bits."""
    bits = (number >> np.arange(8)) & 1
    row = np.repeat(bits * 255, width // 8).astype(np.uint8)
    return np.broadcast_to(row[None, :, None], (height, width, 3)).copy()


def number_of(picture):
    stripes = picture.mean((0, 2)).reshape(8, -1).mean(1)
    return int(((stripes > 128) << np.arange(8)).sum())


def encode(
    path,
    pictures,
    times=None,
    fps=25,
    codec='libx264',
    pix_fmt='yuv420p',
    options=None,
    audio_seconds=0,
    prepare=lambda stream: None,
):
    """Write pictures, shown at `times` in seconds or else at a steady rate."""
    rate = Fraction(fps)
    unit = 1 / rate if times is None else Fraction(1, 1000)
    with av.open(str(path), 'w', options=options or {}) as container:
        stream = container.add_stream(codec, rate)
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt, stream.thread_count = pix_fmt, 1
        stream.codec_context.time_base = unit
        stream.codec_context.gop_size = 20
        stream.codec_context.options = {
            'libx264': {'sc_threshold': '0', 'b_strategy': '0', 'preset': 'veryfast'},
            'libx265': {'x265-params': 'log-level=none:pools=none'},
            'libvpx-vp9': {'deadline': 'realtime'},
            'mpeg2video': {'bf': '2'},
        }.get(codec, {})
        prepare(stream)
        sound = container.add_stream('aac', 8000) if audio_seconds else None
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, 'rgb24')
            frame.pts = index if times is None else round(times[index] / unit)
            frame.time_base = unit
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if sound:
            add_silence(container, sound, audio_seconds)
    return path


def add_silence(container, stream, seconds):
    samples = np.zeros((1, 8000 * seconds), np.float32)
    frame = av.AudioFrame.from_ndarray(samples, 'fltp', 'mono')
    frame.sample_rate, frame.pts = 8000, 0
    container.mux(stream.encode(frame) + stream.encode())


def counting_video(path, count=100, **options):
    return encode(path, [numbered(index) for index in range(count)], **options)


def noise_video(path, count=100, seed=0, **options):
    rng = np.random.default_rng(seed)
    return encode(path, rng.integers(0, 256, (count, 48, 64, 3), np.uint8), **options)
