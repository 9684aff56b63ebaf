"""One clip on its way to the timing process, whole or note by note."""

import asyncio
import heapq
from collections.abc import Iterable
from itertools import islice

from bridge.daemon.timing_link import TimingLink
from bridge.playing.outline import Outline
from bridge.settings import Settings
from bridge.timing.messages import Cue, Event, More, Scheduled
from models.music.clip import Clip, Note

# A long clip goes in pieces, since reading one large message would hold up the notes that are playing.
_EVENTS_A_MESSAGE = 100


def note_events(notes: Iterable[Note], *, is_guess: bool = False) -> list[Event]:
    return [Event(note.start, note.pitch, note.velocity, note.length, is_guess) for note in notes]


def cue_for(phrase: int, settings: Settings, length: float, bar_beats: float) -> Cue:
    """A cue with no events yet."""
    return Cue(
        phrase,
        [],
        length,
        complete=False,
        channel=settings["channel"] - 1,
        bpm=settings["bpm"],
        insists_on_bpm="bpm" in settings.asked,
        bar_beats=bar_beats,
        launch=settings["launch"],
        loop=bool(settings["loop"]),
        clock=settings["clock"],
        offset_s=settings["output_offset"] / 1000,
    )


class Performance:
    def __init__(self, timing: TimingLink, settings: Settings) -> None:
        self._timing = timing
        self.settings = settings
        self.phrase = timing.new_phrase()
        # Set once the timing process has said where the phrase lies.
        self.scheduled: asyncio.Future[Scheduled] = asyncio.get_running_loop().create_future()
        self.cued = False
        self.complete = False
        # A stop or a later request came before it could be cued.
        self.abandoned = False

    def add(self, outline: Outline, events: list[Event], *, complete: bool = False) -> None:
        """The first events cue the phrase, so that `launch now` begins with a note in hand."""
        self.complete = complete
        if self.cued:
            self._timing.send(More(self.phrase, events, complete))
        elif not self.abandoned:
            self.cued = True
            cue = cue_for(self.phrase, self.settings, outline.length_beats, outline.meter.bar_beats)
            self._timing.send(cue._replace(events=events, complete=complete))

    async def add_clip(self, clip: Clip) -> None:
        outline = Outline(clip.key, clip.meter, clip.bars * clip.meter.bar_beats)
        notes = (event for note in clip.notes for event in note_events([note]))
        events = heapq.merge((Event(*event) for event in clip.controllers), notes, key=lambda event: event.beat)
        while len(piece := list(islice(events, _EVENTS_A_MESSAGE))) == _EVENTS_A_MESSAGE:
            self.add(outline, piece)
            await asyncio.sleep(0.001)
        self.add(outline, piece, complete=True)
