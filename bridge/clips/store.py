"""The clips folder: one MIDI file a clip, named by its id."""

import os
import re
import threading
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from bridge.clips.record import ClipRecord, clip_file_bytes, read_clip_file
from models.errors import BadInput, shown
from models.files import write_atomically
from models.music.clip import Clip

_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{4}")


class StoredClip(NamedTuple):
    id: str
    clip: Clip
    record: ClipRecord
    path: Path

    @property
    def tracks_path(self) -> Path:
        """Where an imported file with several tracks is kept as it came, since a clip has only one."""
        return self.path.with_suffix(".tracks.mid")


class ClipStore:
    """Saving and loading touch the disk, so they belong on a thread; any thread may call them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = threading.Lock()
        # Oldest first. A dict keeps the order.
        self._ids: dict[str, None] = {}
        with suppress(OSError):
            files = [
                file for file in os.scandir(folder) if file.name.endswith(".mid") and _ID.fullmatch(file.name[:-4])
            ]
            self._ids = dict.fromkeys(file.name[:-4] for file in sorted(files, key=lambda f: f.stat().st_mtime_ns))

    @property
    def ids(self) -> list[str]:
        """Oldest first."""
        with self._lock:
            return list(self._ids)

    def new_id(self) -> str:
        """The local time, so that a folder of clips reads as a history, and a random ending."""
        while True:
            clip_id = f"{datetime.now():%Y%m%d-%H%M%S}-{os.urandom(2).hex()}"
            if clip_id not in self._ids:
                return clip_id

    def path_of(self, clip_id: str) -> Path:
        return self.folder / f"{clip_id}.mid"

    def save(self, clip: Clip, record: ClipRecord, clip_id: str | None = None) -> StoredClip:
        clip_id = clip_id or self.new_id()
        return StoredClip(clip_id, clip, record, self.save_file(clip_id, clip_file_bytes(clip, record)))

    def save_file(self, clip_id: str, data: bytes) -> Path:
        try:
            write_atomically(self.path_of(clip_id), data)
        except OSError as error:
            raise BadInput(f"the clip could not be saved in {self.folder}: {error.strerror}") from error
        with self._lock:
            self._ids[clip_id] = None
        return self.path_of(clip_id)

    def load(self, clip_id: str | None = None) -> StoredClip:
        """By default, the latest that has not been deleted."""
        if clip_id is None:
            clip_id = next((known for known in reversed(self.ids) if self.path_of(known).exists()), None)
            if clip_id is None:
                raise BadInput("there is no clip yet")
        if not _ID.fullmatch(clip_id) or not self.path_of(clip_id).exists():
            raise BadInput(f"there is no clip with the id {shown(clip_id)}")
        path = self.path_of(clip_id)
        stat = path.stat()
        return StoredClip(clip_id, *_read(path, stat.st_mtime_ns, stat.st_size), path)


@lru_cache(maxsize=4)
def _read(path: Path, *_stamp: int) -> tuple[Clip, ClipRecord]:
    """A long clip takes a tenth of a second to read, which is too late for a button."""
    return read_clip_file(path)
