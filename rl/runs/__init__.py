"""Starting and resuming a run, in one process or several, and what happens between its rounds.

train.py      `train`: starting or resuming a run, and what each of its processes does
configure.py  a run's settings, from its recipe, its game, the user's classes and the flags
checks.py     errors in the settings, and notes about them for the user
state.py      building a `Training`, new or from a checkpoint, and saving it
hardware.py   the device, threads and processes that a run trains on
cluster.py    several processes that train one network

watching.py   evaluation matches, the training games' metrics, the progress line, and callbacks
metrics.py    writing and reading a run's metrics, for TensorBoard and as CSV
"""
