"""`check`, which a user's own search calls so that flipq can cancel it."""

from .support.jobs import check

__all__ = ["check"]
