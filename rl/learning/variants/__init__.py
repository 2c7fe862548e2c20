"""What courses teach, and other changes to the learner. A default run uses none of them.

n_step.py          --n-step
priority.py        --priority
distributional.py  --atoms
recorded.py        --starts and --from-games
"""
