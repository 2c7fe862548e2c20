"""Noisy layers (Fortunato and others, 2018), which explore only while in training mode."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode


def reset_noise(network: nn.Module) -> None:
    """Some noisy layers draw in every `forward`. The others have a method of this name."""
    for layer in network.modules():
        if callable(reset := getattr(layer, "reset_noise", None)):
            reset()


@contextmanager
def exploring_mode(network: nn.Module) -> Iterator[None]:
    """The user's own layers are in training mode, but BatchNorm and dropout act as in eval mode."""
    for layer in network.modules():
        layer.training = not type(layer).__module__.startswith("torch.")
    with _NotTraining():
        yield
    network.eval()


class _NotTraining(TorchFunctionMode):
    """For a call such as `F.dropout(x, training=self.training)` in the user's own layer."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        keywords = {name: name != "training" and value for name, value in (kwargs or {}).items()}
        return function(*args, **keywords)


def is_noisy(network: nn.Module, planes: Tensor) -> bool:
    """Whether two draws give different outputs. This may change the network's buffers."""
    with torch.no_grad(), exploring_mode(network):
        first = network(planes.clone())
        reset_noise(network)
        return not torch.equal(first, network(planes.clone()))
