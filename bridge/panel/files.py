"""What is too large for a message: clips, their sheet music, and dropped files."""

import asyncio
import re
import shutil
from pathlib import Path
from typing import Any

from aiohttp import web

from bridge.clips.store import StoredClip
from bridge.controls import AUTO, CONTROLS
from bridge.daemon.errand import Errand
from bridge.daemon.hub import Hub
from bridge.score.service import ScoreService
from models.errors import BadInput
from models.files import reserved
from models.music.midi_read import MIDI_SUFFIXES
from models.music.notation.options import ScoreOptions

# The most that a WAV file can hold; two hours of 24-bit stereo at 48 kHz are half of it.
MAX_UPLOAD_BYTES = 2**32
MAX_UPLOADS = 4
CLIPS_A_PAGE = 24
DROPPED_FOLDER = "dropped"
# An upload must leave room for takes and clips.
_KEPT_FREE_BYTES = 2**29
_LONGEST_STALL_S = 60
# Marks the panel's results, so that a DAW leaves them alone.
_TAG = "panel"


class Files:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._uploads = 0
        self._describing = asyncio.Lock()

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/clips", self._history),
            web.get("/clips/{id}.json", self._description),
            web.get("/clips/{id}.mid", self._midi),
            web.get("/clips/{id}.{format:pdf|musicxml}", self._score),
            web.get("/clips/{id}/sheet", self._sheet),
            web.post("/upload", self._upload),
        ]

    async def _history(self, request: web.Request) -> web.Response:
        """Ids, newest first, from just before `before`."""
        ids = self._hub.clips.ids
        before = request.query.get("before", "")
        end = ids.index(before) if before in ids else len(ids)
        return web.json_response({"ids": ids[:end][::-1][:CLIPS_A_PAGE], "more": end > CLIPS_A_PAGE})

    async def _description(self, request: web.Request) -> web.Response:
        # One at a time: several threads reading long takes would keep the hub from a jam.
        async with self._describing:
            stored = await self._load(request)
            return await asyncio.to_thread(lambda: web.json_response(_described(stored)))

    async def _midi(self, request: web.Request) -> web.Response:
        return await _download((await self._load(request)).path, "audio/midi")

    async def _score(self, request: web.Request) -> web.Response:
        named = request.match_info
        errand = await self._ask("/sideman/clip/score", "id", named["id"], "format", named["format"])
        return await _download(Path(errand.score_path), "application/octet-stream")

    async def _sheet(self, request: web.Request) -> web.Response:
        stored = await self._load(request)
        options = ScoreOptions(chords=CONTROLS["chords"].parse(stored.record.controls.get("chords", AUTO)))
        worker = self._hub.service(ScoreService).worker
        return web.json_response(await worker.call("models.music.notation.sheet:svg_pages", stored.clip, options))

    async def _ask(self, address: str, *arguments: str) -> Errand:
        errand = Errand(self._hub)
        await errand.ask(address, *arguments, "tag", _TAG)
        return errand

    async def _load(self, request: web.Request) -> StoredClip:
        return await asyncio.to_thread(self._hub.clips.load, request.match_info["id"])

    async def _upload(self, request: web.Request) -> web.Response:
        """The body is a MIDI file to import or an audio file to transcribe. The answer is the new clip's id."""
        size = request.content_length
        if size is None:
            raise web.HTTPLengthRequired(text="an upload must say its length")
        if size > MAX_UPLOAD_BYTES:
            text = f"a dropped file may be at most {MAX_UPLOAD_BYTES // 2**30} GiB; use 'sideman transcribe'"
            raise web.HTTPRequestEntityTooLarge(MAX_UPLOAD_BYTES, size, text=text)
        if self._uploads >= MAX_UPLOADS:
            raise web.HTTPTooManyRequests(text=f"{MAX_UPLOADS} dropped files are being worked on already")
        self._uploads += 1
        try:
            return web.json_response(await self._take_in(request, size))
        finally:
            self._uploads -= 1

    async def _take_in(self, request: web.Request, size: int) -> str:
        """The copy stays, so that it can be transcribed again, unless nothing comes of it."""
        name = _plain_name(request.query.get("name", ""))
        with reserved(self._hub.clips.folder / DROPPED_FOLDER / name) as path:
            if size > shutil.disk_usage(path.parent).free - _KEPT_FREE_BYTES:
                raise BadInput("the disk has no room for a copy of that file; use 'sideman transcribe'")
            with path.open("wb") as file:
                while block := await asyncio.wait_for(request.content.readany(), _LONGEST_STALL_S):
                    await asyncio.to_thread(file.write, block)
            address = "/sideman/clip/load" if path.suffix.lower() in MIDI_SUFFIXES else "/sideman/transcribe"
            try:
                return (await self._ask(address, str(path))).clip_ids[0]
            except BadInput as error:
                raise BadInput(str(error).replace(str(path), name)) from error


def _plain_name(name: str) -> str:
    """Close to the user's name for the file, but no path, and none of the device names of Windows."""
    plain = re.sub(r"[^\w .,#()&+'-]", "_", name)[-60:].strip(" .") or "file"
    return re.sub(r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$))", "_", plain)


async def _download(path: Path, content_type: str) -> web.Response:
    headers = {"Content-Disposition": f'attachment; filename="{path.name}"'}
    return web.Response(body=await asyncio.to_thread(path.read_bytes), content_type=content_type, headers=headers)


def _described(stored: StoredClip) -> dict[str, Any]:
    clip, record = stored.clip, stored.record
    clip = clip.at_tempo(clip.bpm) if clip.tempo_changes else clip
    audio = Path(str(record.extras.get("audio", ""))).name if record.kind == "transcribe" else ""
    return {
        "id": stored.id,
        "kind": record.kind,
        "title": record.controls.get("prompt") or record.extras.get("from") or audio,
        "seed": record.controls.get("seed"),
        "key": str(clip.key or ""),
        "meter": str(clip.meter),
        "barBeats": clip.meter.bar_beats,
        "bars": clip.bars,
        "bpm": clip.bpm,
        "notes": clip.notes,
        "controllers": clip.controllers,
    }
