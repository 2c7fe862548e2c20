"""Every setting of a run, declared once, and the named presets that give them their values."""

from .fields import BUDGET, CHANGEABLE_ON_RESUME, MAX_SEED, PAST, SELF, Flags, Settings, flag
from .parsing import checked, merged, parsed

__all__ = [
    "BUDGET",
    "CHANGEABLE_ON_RESUME",
    "MAX_SEED",
    "PAST",
    "SELF",
    "Flags",
    "Settings",
    "checked",
    "flag",
    "merged",
    "parsed",
]
