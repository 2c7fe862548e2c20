"""Starting and resuming a run, in one process or several, and what happens between its rounds.

start.py       starting or resuming a run
configure.py   a run's settings: the defaults, then the presets, then the flags
checks.py      errors in the settings, and notes about them for the user
naming.py      storable names for the objects and relative paths among the flags
hardware.py    the device, threads and processes that a run trains on
game_file.py   reading the file of `--starts` or `--from-games`
state.py       building a `Training`, new or from a checkpoint
roles.py       what each process does; rank 0 alone evaluates and writes

evaluating.py  evaluation matches during training
reporting.py   metrics of the training games, and the progress line
saving.py      checkpoints and snapshots
pacing.py      using fewer threads when other programs need the cores
callbacks.py   `Run`, which a user's callback receives
signals.py     stopping after the current round on Ctrl-C or SIGTERM
metrics.py     writing and reading a run's metrics
events.py      TensorBoard's event files

cluster.py     several processes that train one network
launcher.py    this process's rank, from torchrun or SLURM
siblings.py    starting a machine's other training processes
names.py       `PLAYERS`, for programs that import it from here
"""
