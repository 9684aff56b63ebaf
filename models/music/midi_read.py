"""A MIDI file as tracks of notes in beats."""

from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from models.errors import BadInput
from models.music.clip import Clip, Controller, Note, Tempo
from models.music.key import Key
from models.music.meter import Meter
from models.music.midi_events import META, Event, split_chunks, track_events

MIDI_SUFFIXES = (".mid", ".midi", ".kar", ".smf", ".rmi")
MAX_FILE_BYTES = 8 * 2**20
MAX_BEATS = 200_000
MAX_NOTES = 200_000
DRUM_CHANNEL = 9
# A key signature cannot name a mode, so our own files also carry the key as text.
KEY_TEXT_PREFIX = "key: "
_DEFAULT_BPM = 120.0
_TEXT, _TRACK_NAME, _TEMPO, _METER, _KEY = 0x01, 0x03, 0x51, 0x58, 0x59
_ALL_NOTES_OFF = (120, 123)


@dataclass
class Track:
    """One channel of one of the file's tracks."""

    name: str
    channel: int
    program: int = 0
    notes: list[Note] = field(default_factory=list)
    controllers: list[Controller] = field(default_factory=list)

    @property
    def is_drum(self) -> bool:
        return self.channel == DRUM_CHANNEL


@dataclass
class Song:
    tracks: list[Track] = field(default_factory=list)
    tempos: list[Tempo] = field(default_factory=list)
    meters: list[tuple[float, Meter]] = field(default_factory=list)
    keys: list[tuple[float, Key]] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    length: float = 0.0

    def clip(self, tracks: list[Track] | None = None) -> Clip:
        """These tracks as one clip; by default, all but the drums, unless there are only drums."""
        if tracks is None:
            tracks = [track for track in self.tracks if not track.is_drum] or self.tracks
        opening = min((track.notes[0].start for track in tracks if track.notes), default=0.0)
        meters = [meter for beat, meter in self.meters if beat <= opening] or [Meter()]
        keys = [key for beat, key in self.keys if beat <= opening]
        return Clip(
            notes=tuple(note for track in tracks for note in track.notes),
            controllers=tuple(event for track in tracks for event in track.controllers),
            bpm=[_DEFAULT_BPM, *(tempo.bpm for tempo in self.tempos if tempo.beat == 0)][-1],
            meter=meters[-1],
            key=keys[-1] if keys else None,
            length=self.length,
            program=tracks[0].program if tracks else 0,
            tempo_changes=tuple(tempo for tempo in self.tempos if tempo.beat > 0),
        )


def read_midi(path: Path) -> Song:
    try:
        # Opening a pipe or a device would block.
        if not path.is_file():
            raise BadInput("it is not a file" if path.exists() else "there is no such file")
        with path.open("rb") as file:
            return parse_midi(file.read(MAX_FILE_BYTES + 1))
    except (OSError, ValueError) as error:
        raise BadInput(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def parse_midi(data: bytes) -> Song:
    if len(data) > MAX_FILE_BYTES:
        raise BadInput(f"a MIDI file may be at most {MAX_FILE_BYTES // 2**20} MB")
    chunks = split_chunks(data)
    timecode = chunks.division < 0
    ticks_per_beat: float = chunks.division
    if timecode:
        frames = -(chunks.division >> 8)
        ticks_per_beat = (29.97 if frames == 29 else frames) * (chunks.division & 0xFF) * 60 / _DEFAULT_BPM
    song, notes = Song(), 0
    for chunk in chunks.tracks:
        # The tracks of a format 2 file are patterns that play one after another.
        reader = _TrackReader(song, origin=song.length if chunks.format == 2 else 0.0)
        for event in track_events(chunk):
            notes += event.status & 0xF0 == 0x90 and event.rest[0] > 0
            if notes > MAX_NOTES:
                raise BadInput(f"a MIDI file may hold at most {MAX_NOTES:,} notes")
            reader.take(event, reader.origin + event.tick / ticks_per_beat)
        reader.close()
    if song.length > MAX_BEATS:
        raise BadInput(f"a MIDI file may be at most {MAX_BEATS:,} beats long")
    song.tracks = _with_notes(song.tracks)
    song.tempos = [] if timecode else sorted(song.tempos, key=lambda tempo: tempo.beat)
    song.meters.sort(key=lambda change: change[0])
    song.keys.sort(key=lambda change: change[0])
    return song


def _with_notes(tracks: list[Track]) -> list[Track]:
    """A channel's program or pedal may lie on a track of its own. It goes to the first that plays on the channel."""
    played = [track for track in tracks if track.notes]
    first_on = {track.channel: track for track in reversed(played)}
    for silent in tracks:
        if not silent.notes and (track := first_on.get(silent.channel)):
            track.program = track.program or silent.program
            track.controllers += silent.controllers
    return played


class _TrackReader:
    def __init__(self, song: Song, origin: float) -> None:
        self.origin = self._beat = origin
        self._song = song
        self._name = ""
        self._channels: dict[int, Track] = {}
        self._held: defaultdict[tuple[int, int], deque[tuple[float, int]]] = defaultdict(deque)

    def take(self, event: Event, beat: float) -> None:
        self._beat = beat
        if event.status == META:
            with suppress(BadInput):  # A broken meta event costs no notes.
                self._take_meta(event.first, event.rest)
            return
        kind, channel, value = event.status & 0xF0, event.status & 0x0F, event.rest[0]
        if channel not in self._channels:
            self._channels[channel] = Track("", channel)
        track = self._channels[channel]
        if kind == 0x90 and value:
            self._held[channel, event.first].append((beat, value))
        elif kind in (0x80, 0x90):
            self._release(channel, event.first)
        elif kind == 0xC0 and not track.notes:
            track.program = event.first
        elif kind == 0xB0 and event.first in _ALL_NOTES_OFF:
            self._release_all(channel)
        elif kind == 0xB0:
            track.controllers.append(Controller(beat, event.first, value))

    def close(self) -> None:
        for channel, track in self._channels.items():
            self._release_all(channel)
            notes = sorted(track.notes, key=lambda note: (note.start, note.pitch))
            self._song.tracks.append(replace(track, name=self._name, notes=notes))
        self._song.length = max(self._song.length, self._beat)

    def _release(self, channel: int, pitch: int) -> None:
        if held := self._held[channel, pitch]:
            start, velocity = held.popleft()
            if self._beat > start:
                self._channels[channel].notes.append(Note(pitch, start, self._beat - start, velocity))

    def _release_all(self, channel: int) -> None:
        for (held_channel, pitch), held in self._held.items():
            while held and held_channel == channel:
                self._release(channel, pitch)

    def _take_meta(self, kind: int, data: bytes) -> None:
        song, beat = self._song, self._beat
        if kind == _TEMPO and len(data) == 3 and any(data):
            song.tempos.append(Tempo(beat, round(60e6 / int.from_bytes(data), 3)))
        elif kind == _METER and len(data) >= 2:
            song.meters.append((beat, Meter(data[0], 2 ** data[1])))
        elif kind == _KEY and len(data) == 2 and data[1] < 2 and abs(int.from_bytes(data[:1], signed=True)) <= 7:
            song.keys.append((beat, Key.from_signature(int.from_bytes(data[:1], signed=True), bool(data[1]))))
        elif kind == _TRACK_NAME:
            self._name = self._name or data.decode(errors="replace").strip("\0 ")
        elif kind == _TEXT:
            song.texts.append(text := data.decode(errors="replace"))
            if text.startswith(KEY_TEXT_PREFIX):
                song.keys.append((beat, Key.parse(text.removeprefix(KEY_TEXT_PREFIX))))
