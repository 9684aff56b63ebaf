import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

STDOUT, STDERR = 1, 2


@contextmanager
def quiet_libraries(descriptor: int = STDERR) -> Iterator[None]:
    """C libraries print past Python: ALSA and JACK a screenful when they are absent. The caller says it instead."""
    saved = os.dup(descriptor)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), descriptor)
        yield
    finally:
        os.dup2(saved, descriptor)
        os.close(saved)
