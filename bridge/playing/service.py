"""Requests that write melodies, play them, and stop them."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from bridge.clips.record import NO_SONG_BEAT, ClipRecord
from bridge.clips.service import ClipService
from bridge.clips.store import StoredClip
from bridge.clock.clocks import INTERNAL
from bridge.controls import names_in
from bridge.daemon.call import Call
from bridge.daemon.hub import Hub
from bridge.daemon.route import route
from bridge.daemon.service import Service
from bridge.daemon.signal import Signal
from bridge.melody_requests import melody_request, track_to_rework
from bridge.playing.outline import Outline
from bridge.playing.performance import Performance, note_events
from bridge.processes.jobs import ASKED, LIVE
from bridge.processes.worker import Job, Worker
from bridge.settings import Settings
from bridge.timing.messages import Scheduled, Stop
from models.music.clip import Clip, Note
from models.music.midi_read import read_midi

_RESTART_AFTER_S = 0.2
_COMPOSE = "bridge.playing.jobs:compose"


class MelodyService(Service):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.worker = Worker("melody", on_death=self._worker_died)
        self._loading: asyncio.Task[None] | None = None
        # Performances that are still being sampled or sent, each with its job if it has one.
        self._performances: dict[Performance, Job | None] = {}
        # For displays: a clip that is about to be played or written, and each note as it is sampled.
        self.began: Signal[[Call, Outline, Performance | None]] = Signal()
        self.sampled: Signal[[Call, Note]] = Signal()
        # The channel of each phrase that plays to the internal clock, whose tempo another channel then joins.
        self._on_own_clock: dict[int, int] = {}
        hub.timing.scheduled.connect(self._scheduled)
        hub.timing.finished.connect(lambda news: self._on_own_clock.pop(news.phrase, None))

    async def start(self) -> None:
        self.hub.standing.changed.connect(self._control_changed)
        await self._load()

    async def stop(self) -> None:
        if self._loading:
            self._loading.cancel()
        await self.worker.close()

    @route("/sideman/generate", pairs=True)
    async def generate(self, call: Call) -> None:
        """A new clip."""
        await self._write(call, "generate", self.hub.settings(call))

    @route("/sideman/play", pairs=True)
    async def play(self, call: Call) -> None:
        """A new clip, streamed to the MIDI port while it is sampled. It takes over from the one on its channel."""
        settings = self._at_playing_tempo(self.hub.settings(call))
        with self._performing(settings) as performance:
            await self._write(call, "play", settings, performance=performance)

    @route("/sideman/continue", pairs=True, extras=("id",))
    @route("/sideman/vary", pairs=True, extras=("id",))
    @route("/sideman/infill", pairs=True, extras=("id",))
    async def rework(self, call: Call) -> None:
        """A new clip made from another: carried on for `bars`, changed by `amount`, or with `from_bar` to `to_bar`
        written again."""
        settings = self.hub.settings(call)
        source = await self.hub.service(ClipService).named_in(call)
        clip = await asyncio.to_thread(_line_to_rework, source, settings["role"])
        await self._write(call, call.address.rpartition("/")[2], settings, source=clip)

    @route("/sideman/clip/play", pairs=True, extras=("id",))
    async def play_clip(self, call: Call) -> None:
        """Plays a stored clip, at its own tempo unless `bpm` is asked for or an outside clock runs."""
        with self._performing(self.hub.settings(call)) as performance:
            stored = await self.hub.service(ClipService).named_in(call)
            clip, settings = stored.clip, performance.settings
            if not self.hub.timing.clocks.outside(settings["clock"]):
                clip = clip.at_tempo(clip.bpm) if clip.tempo_changes else clip
            performance.settings = settings.unless_asked(bpm=clip.bpm)
            self.began.emit(call, Outline(clip.key, clip.meter, clip.length), performance)
            await performance.add_clip(clip)
            if performance.cued:
                self.hub.status(f"Playing clip {stored.id}{_placing(await performance.scheduled)}.", call)

    @route("/sideman/stop", instant=True)
    async def stop_playing(self, call: Call) -> None:
        """Stops everything, the jam included, and releases its notes."""
        self._stop(call, panic=False)

    @route("/sideman/panic", instant=True)
    async def panic(self, call: Call) -> None:
        """Stops, then lifts the pedal and silences all 16 channels."""
        self._stop(call, panic=True)

    def _stop(self, call: Call, *, panic: bool) -> None:
        self.hub.timing.send(Stop(panic=panic))
        for performance in self._performances:
            self._abandon(performance)
        self.hub.stopped.emit()
        self.hub.status("Stopped.", call)

    async def _write(
        self,
        call: Call,
        kind: str,
        settings: Settings,
        source: Clip | None = None,
        performance: Performance | None = None,
    ) -> None:
        request = melody_request(settings, source)
        method = {"play": "generate", "continue": "continue_"}.get(kind, kind)
        arguments = (request,) if source is None else (source, request)
        urgency = LIVE if performance else ASKED
        with self.worker.start(_COMPOSE, settings["model"], method, *arguments, urgency=urgency) as job:
            if performance:
                self._performances[performance] = job
            outline = await self._follow(call, job, performance)
        clip = job.result
        scheduled = await performance.scheduled if performance and performance.cued else None
        summary = f"{clip.bars}-bar clip in {clip.key}, {clip.bpm:g} bpm, seed {settings['seed']}{_placing(scheduled)}"
        self.hub.status("; ".join(filter(None, (summary, settings.understood, *outline.remarks))), call)
        controls = settings.wire([*names_in("melody", "dynamics"), *(names_in("rework") if source else ()), "loop"])
        song_beat = NO_SONG_BEAT if scheduled is None or scheduled.song_beat is None else scheduled.song_beat
        await self.hub.service(ClipService).publish(call, clip, ClipRecord(kind, controls, song_beat))

    async def _follow(self, call: Call, job: Job, performance: Performance | None) -> Outline:
        items = aiter(job)
        outline: Outline = await anext(items)
        # First, so that a jam part on this channel has given way.
        self.began.emit(call, outline, performance)
        if performance and outline.opening:
            performance.add(outline, note_events([outline.opening], is_guess=True))
        async for note in items:
            if performance:
                performance.add(outline, note_events([note]))
            self.sampled.emit(call, note)
        if performance:
            performance.add(outline, [], complete=True)
        return outline

    @contextmanager
    def _performing(self, settings: Settings) -> Iterator[Performance]:
        for earlier in self._performances:
            if earlier.settings["channel"] == settings["channel"] and not earlier.cued:
                self._abandon(earlier)
        performance = Performance(self.hub.timing, settings)
        self._performances[performance] = None
        try:
            yield performance
        finally:
            del self._performances[performance]
            if performance.cued and not performance.complete:
                self.hub.timing.send(Stop(performance.phrase))

    def _abandon(self, performance: Performance) -> None:
        """It will not be heard, but its clip is still written and saved."""
        performance.abandoned = True
        if job := self._performances[performance]:
            job.reorder(ASKED)

    def _at_playing_tempo(self, settings: Settings) -> Settings:
        clock = self.hub.timing.clocks.outside(settings["clock"])
        if clock is None:
            joined = any(channel != settings["channel"] - 1 for channel in self._on_own_clock.values())
            return settings.unless_asked(bpm=self.hub.timing.clocks[INTERNAL].timeline.bpm) if joined else settings
        return settings.but(bpm=self.hub.daw.get("bpm") or clock.shown_bpm or round(clock.timeline.bpm))

    def _scheduled(self, news: Scheduled) -> None:
        for performance in self._performances:
            if performance.phrase == news.phrase and not performance.scheduled.done():
                performance.scheduled.set_result(news)
                if news.clock == INTERNAL:
                    self._on_own_clock[news.phrase] = performance.settings["channel"] - 1

    async def _load(self, after_s: float = 0.0) -> None:
        """Have the standing model ready before it is needed."""
        await asyncio.sleep(after_s)
        await self.worker.call("bridge.playing.jobs:load", self.hub.standing["model"])

    def _worker_died(self) -> None:
        # A worker that dies while it loads would die again; the next request may try.
        if self._loading is None or self._loading.done():
            self._loading = self.hub.spawn(self._load(_RESTART_AFTER_S))

    def _control_changed(self, name: str, _value: object) -> None:
        if name == "model":
            self.hub.spawn(self._load())


def _line_to_rework(stored: StoredClip, role: str) -> Clip:
    if not stored.tracks_path.exists():
        return stored.clip
    song = read_midi(stored.tracks_path)
    return song.clip([track_to_rework(song, role)])


def _placing(scheduled: Scheduled | None) -> str:
    if scheduled and scheduled.clock is None:
        return ", waiting for the DAW's transport"
    return f", from song beat {scheduled.song_beat:g}" if scheduled and scheduled.song_beat is not None else ""


SERVICES = [MelodyService]
