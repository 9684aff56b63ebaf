"""Audio in: files as streams of mono blocks, and what every transcriber shares."""

# For finding recordings in a folder; a file named outright opens whatever its suffix.
AUDIO_SUFFIXES = frozenset(
    {".wav", ".aif", ".aiff", ".aifc", ".caf", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".m4a", ".aac", ".wma", ".wv"}
)
