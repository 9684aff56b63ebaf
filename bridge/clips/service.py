"""Saving clips, and sending them to whoever asked."""

import asyncio
from pathlib import Path

from bridge.clips.record import ClipRecord
from bridge.clips.store import StoredClip
from bridge.control_kinds import Number
from bridge.daemon.call import Call
from bridge.daemon.route import as_text, route
from bridge.daemon.service import Service
from models.files import write_atomically
from models.music.clip import Clip
from models.music.midi_read import MAX_NOTES, read_midi

# A note costs 20 bytes, which keeps a datagram under 1,400.
NOTES_A_MESSAGE = 64
# About 250 kB a second, which a receiver that polls ten times a second can keep up with.
_PACE_S = 0.005
_INDEX = Number(0, MAX_NOTES, whole=True)


class ClipService(Service):
    async def publish(
        self, call: Call | None, clip: Clip, record: ClipRecord, clip_id: str | None = None
    ) -> StoredClip:
        """Save a new clip, then announce it with its notes."""
        stored = await asyncio.to_thread(self.hub.clips.save, clip, record, clip_id)
        await self.announce(call, stored)
        return stored

    async def named_in(self, call: Call) -> StoredClip:
        """The clip that the request's `id` names, or the latest."""
        clip_id = as_text(call.arguments.get("id", "")).strip()
        return await asyncio.to_thread(self.hub.clips.load, None if clip_id in ("", "auto", "latest") else clip_id)

    async def announce(self, call: Call | None, stored: StoredClip, first: int = 0, count: int = MAX_NOTES) -> None:
        clip, record = stored.clip, stored.record
        self.hub.reply(
            call,
            "/sideman/clip",
            *(stored.id, record.kind, float(clip.length), float(clip.bpm), len(clip.notes), str(stored.path)),
            *(call.tag if call else "", float(record.song_beat), str(clip.meter), str(clip.key or "")),
        )
        notes = clip.notes[first : first + count]
        for at in range(0, len(notes), NOTES_A_MESSAGE):
            if at:
                await asyncio.sleep(_PACE_S)
            page = notes[at : at + NOTES_A_MESSAGE]
            values = [v for n in page for v in (int(n.pitch), float(n.start), float(n.length), int(n.velocity))]
            self.hub.reply(call, "/sideman/clip/notes", stored.id, first + at, *values)

    @route("/sideman/clip/get", pairs=True, extras=("id", "first", "count"))
    async def get(self, call: Call) -> None:
        """Sends a clip again. `first` and `count` page its notes."""
        first = _INDEX.parse("first", call.arguments.get("first", 0))
        count = _INDEX.parse("count", call.arguments.get("count", MAX_NOTES))
        await self.announce(call, await self.named_in(call), int(first), int(count))

    @route("/sideman/clip/load", "path", pairs=True, names_a_file=True)
    async def load(self, call: Call) -> None:
        """Imports a MIDI file as a clip: all its tracks but the drums. Reworking it takes its tune, or its bass."""
        path = Path(as_text(call.arguments["path"])).expanduser()
        await self.announce(call, await asyncio.to_thread(self._import, path))

    def _import(self, path: Path) -> StoredClip:
        song = read_midi(path)
        stored = self.hub.clips.save(song.clip(), ClipRecord("load", extras={"from": path.name}))
        if len(song.tracks) > 1:
            write_atomically(stored.tracks_path, path.read_bytes())
        # Read back now, it is ready to play.
        return self.hub.clips.load(stored.id)


SERVICES = [ClipService]
