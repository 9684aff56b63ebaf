"""The daemon: everything that touches a DAW, a device or a clock."""

__version__ = "0.2.0"
