"""The networks: planes in, values out.

Each is built as `Network(size, outputs, width, depth)` and maps planes of shape
(batch, 4, rows, columns) to (batch, outputs). `size` is the board's side, or (rows, columns) if it
is not square. They are named here by path, so that listing them does not import torch.
"""

from dataclasses import dataclass, field
from typing import Any

__all__ = ["MODELS", "Model"]

Size = int | tuple[int, int]

ON_PLANES: dict[str, Any] = {
    "symmetry": True,
    "batch_size": 512,
    "parallel_games": 256,
    "replay_ratio": 1.0,
    "weight_decay": 0.01,
}


@dataclass(frozen=True)
class Model:
    """A network, and what training must know about it."""

    path: str  # "module:Class"
    defaults: dict[str, Any] = field(default_factory=ON_PLANES.copy)
    brief: dict[str, Any] = field(default_factory=dict)  # more defaults, with `--preset brief`
    unused: tuple[str, ...] = ()  # settings that it ignores
    smallest_side: int = 1
    symmetric: bool = False  # it gives every rotation and reflection of a board the same value
    suits_gpu: bool = True
    medium: dict[str, Any] = field(default_factory=dict)  # the same, with `--preset medium`
    auto: dict[str, Any] = field(default_factory=dict)  # the same, if no `--preset` is given


MODELS: dict[str, Model | str] = {  # a path alone means Model(path)
    "pattern": Model(
        "flipq.models.pattern:PatternNetwork",
        defaults={},
        # One recipe for every budget. `rl/learning/schedules.py` has how batches and λ change.
        auto={
            "optimiser": "rmsprop",
            "lr": 1.5e-3,
            "weight_decay": 0.15,
            "parallel_games": 1024,
            "replay_size": 100_000,
            "replay_ratio": 1.1,
            "batch_growth": 4.0,
            "td_lambda": 0.9,
            "lambda_halving": 250_000,
            "temperature": 0.025,
            "surprise": 3.0,
            "greed_share": 0.1,
            "greed_plies": 36,
            "traps": True,
        },
        brief={
            "parallel_games": 256,
            "replay_size": 20_000,
            "replay_ratio": 1.0,
            "batch_size": 2048,
            "td_lambda": 0.85,
            "lr": 4e-3,
            "surprise": 4.0,
        },
        medium={
            "optimiser": "rmsprop",
            "parallel_games": 1024,
            "replay_size": 100_000,
            "batch_size": 4096,
            "td_lambda": 0.8,
            "lr": 4e-3,
            "surprise": 3.0,
        },
        unused=("depth",),
        smallest_side=4,
        symmetric=True,
        suits_gpu=False,  # its kernels are the CPU's, and it has too little arithmetic for a GPU
    ),
    "mlp": Model("flipq.models.mlp:MLP", ON_PLANES | {"width": 128}),
    "conv": Model(
        "flipq.models.conv:ResidualNetwork",
        ON_PLANES | {"width": 16, "batch_size": 256, "parallel_games": 64},
    ),
}


def squares(size: Size) -> int:
    return size * size if isinstance(size, int) else size[0] * size[1]
