"""What every layer uses. Nothing here knows about games or learning.

arrays.py    names for the arrays that pass between layers
errors.py    the errors that users see as one line
atomic.py    which files may be written, and writing one so that a crash never leaves a part of it
compiled.py  `@kernel`, which compiles a function with Numba and caches it
usercode.py  names into classes: the registries, and users' own files
helper_modules.py  keeping apart the modules that users' files import
hosting.py   running users' code in another process
threads.py   running work in other threads, on the cores that are allowed
signals.py   Ctrl-C and SIGTERM: leaving at once, or at the next safe moment
progress.py  the progress of long work
display.py   text that people read or type
figures.py   matplotlib figures: their style, saving them, and boards in them
"""

from .arrays import Bitboards, Bits, Floats, Ints, Mask, Positions, State, nest, unnest
from .atomic import check_output, write_atomically, write_with_fallback
from .display import SEARCH_NOTE, ShownAsText, split_words, text_table, visible
from .errors import FlipqError, TrainingError, as_damage, checked_number, log, require_range
from .progress import Job, working
from .usercode import Component

__all__ = ["Bitboards", "Bits", "Floats", "Ints", "Mask", "Positions", "State", "nest", "unnest"]
__all__ += ["FlipqError", "TrainingError", "as_damage", "checked_number", "log", "require_range"]
__all__ += ["SEARCH_NOTE", "Job", "ShownAsText", "text_table", "visible", "working"]
__all__ += ["Component", "check_output", "split_words", "write_atomically", "write_with_fallback"]
