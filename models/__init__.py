"""The networks: planes in, values out.

Each is built as `Network(size, outputs, width, depth)` and maps planes of shape
(batch, 4, size, size) to (batch, outputs). They are named here by path, so that listing them
does not import torch.
"""

__all__ = ["MODELS"]

MODELS = {
    "pattern": "flipq.models.pattern:PatternNetwork",
    "mlp": "flipq.models.mlp:MLP",
    "conv": "flipq.models.conv:ResidualNetwork",
}
