"""Reads any audio file as a stream of mono blocks, in constant memory."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, Self

import av
import numpy as np

from models.audio.samples import Downmix, Resampler, Samples
from models.errors import BadInput

MIN_RATE, MAX_RATE = 1_000, 768_000
MAX_SECONDS = 24 * 3600
BLOCK_SECONDS = 1


class Span(NamedTuple):
    """A stretch of a file. Its end may lie past the file's."""

    from_seconds: float = 0.0
    to_seconds: float = MAX_SECONDS


WHOLE = Span()


class _Decoding(NamedTuple):
    rate: int
    seconds: float
    # Blocks shaped (frames, channels).
    frames: Iterator[Samples]


class AudioFile:
    """An open audio file; use it in a `with` block. `seconds` is the header's estimate, or 0."""

    def __init__(self, path: Path, span: Span = WHOLE) -> None:
        path, self._span = Path(path), span
        if not path.is_file():
            raise BadInput(f"{path} is not a file" if path.exists() else f"{path} does not exist")
        with ExitStack() as stack:
            self.rate, seconds, self._frames = _decoding(path, stack)
            if not MIN_RATE <= self.rate <= MAX_RATE:
                raise BadInput(f"{path} has a sample rate of {self.rate} Hz, outside {MIN_RATE} to {MAX_RATE}")
            if seconds > MAX_SECONDS:
                raise BadInput(f"{path} is longer than the limit of {MAX_SECONDS // 3600} hours")
            self.seconds = max(min(seconds, span.to_seconds) - span.from_seconds, 0)
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

    def blocks(self, rate: int | None = None) -> Iterator[Samples]:
        """Mono blocks of about a second, at `rate` or the file's own. The file is read once."""
        downmix, resample = Downmix(), Resampler(self.rate, rate or self.rate)
        for frames in self._frames_in_span():
            if len(block := resample(downmix(frames))):
                yield block
        if len(block := resample.flush()):
            yield block

    def _frames_in_span(self) -> Iterator[Samples]:
        # Decoding from the start is exact in every format; seeking is not.
        first, stop = (round(seconds * self.rate) for seconds in self._span)
        for frames in self._frames:
            if stop <= 0:
                return
            if first < len(frames):
                yield frames[max(first, 0) : stop]
            first, stop = first - len(frames), stop - len(frames)
        if first > 0:
            length_s = self._span.from_seconds - first / self.rate
            raise BadInput(f"from_seconds is {self._span.from_seconds:g}, but the audio lasts only {length_s:.1f} s")


def _decoding(path: Path, stack: ExitStack) -> _Decoding:
    try:
        file = stack.enter_context(path.open("rb"))
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}") from error
    try:
        # No protocols: a playlist posing as audio must not open other files or the network.
        container = av.open(file, "r", options={"protocol_whitelist": "none"}, metadata_errors="ignore")
    except av.error.PatchWelcomeError:
        return _big_endian_wav(path, stack)
    except (av.FFmpegError, OSError) as error:
        raise BadInput(f"{path} is not an audio file, or is damaged") from error
    stream = next(iter(stack.enter_context(container).streams.audio), None)
    if stream is None or stream.codec_context is None:
        raise BadInput(f"{path} holds no audio that can be read")
    seconds = max(container.duration or 0, 0) / av.time_base
    return _Decoding(stream.rate, seconds, _as_blocks(_decoded(container, stream), stream))


def _big_endian_wav(path: Path, stack: ExitStack) -> _Decoding:
    """The one kind that FFmpeg leaves to libsndfile."""
    import soundfile

    try:
        file = stack.enter_context(soundfile.SoundFile(path))
    except soundfile.LibsndfileError as error:
        raise BadInput(f"{path} holds no audio that can be read") from error
    blocks = file.blocks(file.samplerate * BLOCK_SECONDS, dtype="float32", always_2d=True)
    return _Decoding(file.samplerate, file.frames / file.samplerate, blocks)


def _decoded(container: av.container.InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    """Every frame that decodes: a recording that is cut short or has a bad spot is still a take."""
    with suppress(av.FFmpegError):
        for packet in container.demux(stream):
            with suppress(av.FFmpegError):
                yield from stream.decode(packet)


def _as_blocks(frames: Iterator[av.AudioFrame], stream: av.AudioStream) -> Iterator[Samples]:
    layout, rate = stream.layout, stream.rate
    # Files joined end to end can change their rate or channels on the way.
    for _, alike in groupby(frames, lambda frame: (frame.format.name, frame.layout.name, frame.rate)):
        convert = av.AudioResampler("flt", layout, rate, frame_size=rate * BLOCK_SECONDS)
        for frame in _joined(alike, rate * BLOCK_SECONDS):
            yield from map(_as_array, convert.resample(frame))
        yield from map(_as_array, convert.resample(None))


def _joined(frames: Iterator[av.AudioFrame], samples: int) -> Iterator[av.AudioFrame]:
    """A codec's frames are a few milliseconds long, and converting each costs more than decoding it."""
    waiting = av.AudioFifo()
    for frame in frames:
        frame.pts = None
        waiting.write(frame)
        if waiting.samples >= samples and (joined := waiting.read()):
            yield joined
    if joined := waiting.read():
        yield joined


def _as_array(frame: av.AudioFrame) -> Samples:
    return np.asarray(frame.to_ndarray(), np.float32).reshape(-1, frame.layout.nb_channels)


def read_blocks(path: Path, rate: int) -> Iterator[Samples]:
    """The file as mono blocks at `rate`."""
    with AudioFile(path) as audio:
        yield from audio.blocks(rate)


def read_all(path: Path, rate: int) -> Samples:
    """The whole file in memory, for short ones such as training samples."""
    return np.concatenate([np.zeros(0, np.float32), *read_blocks(path, rate)])
