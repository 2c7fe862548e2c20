"""What every layer uses. Nothing here knows about games or learning.

arrays.py        names for the arrays that pass between layers
errors.py        the errors that users see as one line
atomic.py        writing a file so that a crash never leaves a part of it
compiled.py      `@kernel`, which compiles a function with Numba
kernel_cache.py  where compiled kernels are kept
usercode.py      importing users' own classes
renamed.py       accepting the former names of arguments
text.py          showing other people's text in a terminal
watchdog.py      ending a process that outlives its parent, or takes too much memory
cores.py         how many cores this process may use
jobs.py          the progress of long work, and cancelling it
threads.py       running work in other threads
pool.py          lending an object to one thread at a time
"""
