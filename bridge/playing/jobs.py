"""What the melody worker runs. Only that process imports this."""

from collections.abc import Generator
from functools import lru_cache
from typing import Any

from bridge.playing.outline import Outline
from models.melody.composer import Composer
from models.music.clip import Clip, Note


@lru_cache(maxsize=4)
def composer_for(model: str) -> Composer:
    return Composer(model)


def load(model: str) -> None:
    composer_for(model)


def compose(model: str, method: str, *arguments: Any) -> Generator[Outline | Note, None, Clip]:
    """Calls one of the Composer's methods; yields the outline, then each note as it is sampled."""
    draft = getattr(composer_for(model), method)(*arguments)
    yield Outline(draft.key, draft.meter, draft.length_beats, tuple(draft.remarks), draft.opening)
    yield from draft
    clip: Clip = draft.clip()
    return clip
