"""Which transcriber suits a recording."""

import numpy as np

from models.audio.samples import Samples
from models.audio.transcriber import Transcriber
from models.music.shaping import TranscriptionOptions

PIANO = "piano"
# Not the piano, whose model might have to be fetched first.
_SILENCE = "voice"
EXCERPT_SECONDS = 30
# The room, or a backing track, may be heard for a while before the player comes in over it.
_CLEARLY_LOUDER = 2


def transcriber_for(options: TranscriptionOptions, *, live: bool) -> Transcriber:
    # Imported on demand: the daemon's own process uses this package, but no model.
    if options.source == PIANO:
        from models.piano.transcriber import FILE_SECTIONS, LIVE_SECTIONS, PianoTranscriber

        return PianoTranscriber(LIVE_SECTIONS if live else FILE_SECTIONS)
    from models.solo.transcriber import SoloTranscriber

    return SoloTranscriber(options.source, options.snap_to)


class SourceListener:
    """Keeps a recording's loudest seconds, and names their source."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._seconds: list[tuple[float, Samples]] = []
        self._rest = np.zeros(0, np.float32)
        self._verdict: str | None = None

    def hear(self, samples: Samples) -> None:
        self._rest = np.concatenate([self._rest, samples])
        while len(self._rest) >= self._rate:
            self._keep(self._rest[: self._rate].copy())
            self._rest = self._rest[self._rate :]

    def end(self) -> None:
        if len(self._rest):
            self._keep(self._rest)

    def source(self) -> str:
        if self._verdict is None:
            from models.solo.source import detect_source

            excerpt = [second for _, second in self._seconds]
            self._verdict = detect_source(np.concatenate(excerpt), self._rate) if excerpt else _SILENCE
        return self._verdict

    def _keep(self, second: Samples) -> None:
        level = float(second.std())
        if len(self._seconds) == EXCERPT_SECONDS:
            quietest = min(range(EXCERPT_SECONDS), key=lambda index: self._seconds[index][0])
            if level <= self._seconds[quietest][0] * _CLEARLY_LOUDER:
                return
            del self._seconds[quietest]
        if level:
            self._seconds.append((level, second))
            self._verdict = None
