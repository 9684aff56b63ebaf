"""What the page shows that OSC does not carry: notes as they are sampled and sounded, the clock, the connections."""

import asyncio
import math
import time
from collections.abc import Callable
from typing import Any

from bridge import __version__
from bridge.audio.service import CaptureService
from bridge.clock.clocks import Clocks
from bridge.daemon.call import Call
from bridge.daemon.hub import Hub
from bridge.daemon.route import as_text
from bridge.daw.actions import DAW_ACTIONS
from bridge.daw.service import DawService
from bridge.mapping.service import MappingService
from bridge.midi.status import NOTE_OFF, NOTE_ON
from bridge.panel.connection import Connection
from bridge.panel.widgets import widgets
from bridge.playing.outline import Outline
from bridge.playing.performance import Performance
from bridge.playing.service import MelodyService
from bridge.standing.service import PresetService
from bridge.timing.messages import Finished, MidiIn, Scheduled, Sounded
from models.music.clip import Note

_STATE_CHECK_S = 0.25


class Feed:
    """With no page open it does nothing. Phrase numbers go as text, being too large for JavaScript."""

    def __init__(self, hub: Hub) -> None:
        self.pages: set[Connection] = set()
        self._hub = hub
        self._mapping = hub.service(MappingService)
        self._told: dict[str, Any] = {}
        self._watching: asyncio.Task[None] | None = None
        melody, timing = hub.service(MelodyService), hub.timing
        melody.began.connect(self._while_open(self._began))
        melody.sampled.connect(self._while_open(self._sampled))
        timing.scheduled.connect(self._while_open(self._scheduled))
        timing.finished.connect(self._while_open(self._finished))
        timing.sounded.connect(self._while_open(self._sounded))
        timing.midi_in.connect(self._while_open(self._played))
        timing.clocks_changed.connect(self._while_open(self._tell_clocks))
        self._mapping.changed.connect(self._while_open(self._tell_state))
        hub.service(CaptureService).recording_changed.connect(self._while_open(lambda _: self._tell_state()))

    def join(self, page: Connection) -> None:
        page.send("/panel/hello", __version__, widgets(), [action._asdict() for action in DAW_ACTIONS])
        self._hub.handle(page, "/sideman/get/all", [])
        self._hub.subscribers[page] = None
        self.pages.add(page)
        self._told = {}
        self._tell_state()
        self._tell_clocks(self._hub.timing.clocks)
        if self._watching is None or self._watching.done():
            self._watching = self._hub.spawn(self._watch())

    def leave(self, page: Connection) -> None:
        self.pages.discard(page)
        self._hub.subscribers.pop(page, None)

    def _while_open(self, listener: Callable[..., None]) -> Callable[..., None]:
        return lambda *news: listener(*news) if self.pages else None

    def _tell(self, address: str, *arguments: Any) -> None:
        for page in self.pages:
            page.send(address, *arguments)

    async def _watch(self) -> None:
        while self.pages:
            self._tell_state()
            await asyncio.sleep(_STATE_CHECK_S)

    def _tell_state(self) -> None:
        hub, lesson = self._hub, self._mapping.lesson
        state = {
            "ports": hub.timing.ports._asdict(),
            "daw": {name: as_text(value) for name, value in hub.daw.items() if value is not None},
            "script": hub.service(DawService).connected,
            "recording": hub.service(CaptureService).is_recording,
            "presets": list(hub.service(PresetService).presets),
            "mappings": {binding.target: str(source) for source, binding in self._mapping.bindings},
            "learning": lesson.target if lesson else None,
        }
        if state != self._told:
            self._told = state
            self._tell("/panel/state", state)

    def _tell_clocks(self, clocks: Clocks) -> None:
        now = time.perf_counter()
        running = {
            name: {
                "beat": clock.timeline.beat_at(now),
                "bpm": clock.timeline.bpm,
                "shownBpm": clock.shown_bpm,
                "located": clock.located,
                "barBeats": clock.bar_beats,
                "firstBar": clock.bar_origin % clock.bar_beats + clock.song_shift,
            }
            for name, clock in clocks.by_name.items()
            if clock.running
        }
        current = clocks.current(self._hub.standing["clock"])
        self._tell("/panel/clocks", now, running, current.name if current else None)

    def _began(self, call: Call, outline: Outline, performance: Performance | None) -> None:
        kind = call.address.removeprefix("/sideman/")
        clip = {
            "kind": kind,
            "key": str(outline.key or ""),
            "meter": str(outline.meter),
            "barBeats": outline.meter.bar_beats,
            "bars": max(1, math.ceil(round(outline.length_beats / outline.meter.bar_beats, 6))),
            "phrase": str(performance.phrase) if performance else None,
            "tag": call.tag,
        }
        if kind == "clip/play":
            asked, ids = as_text(call.arguments.get("id", "")).strip(), self._hub.clips.ids
            self._tell("/panel/replay", asked if asked in ids else ids[-1], clip["phrase"])
        else:
            self._tell("/panel/began", id(call), clip)

    def _sampled(self, call: Call, note: Note) -> None:
        row = [int(note.pitch), float(note.start), float(note.length), int(note.velocity)]
        self._tell("/panel/sampled", id(call), row)

    def _scheduled(self, news: Scheduled) -> None:
        self._tell("/panel/scheduled", str(news.phrase), news.clock, news.clock_beat)

    def _finished(self, news: Finished) -> None:
        self._tell("/panel/finished", str(news.phrase))

    def _sounded(self, note: Sounded) -> None:
        self._tell("/panel/sounded", str(note.phrase), note.pitch, note.velocity, note.at_s, note.length_s)

    def _played(self, news: MidiIn) -> None:
        if news.role != "control" and news.message[0] & 0xF0 in (NOTE_ON, NOTE_OFF):
            self._tell("/panel/played", *news.message[1:], news.at_s)
