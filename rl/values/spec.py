"""All that playing needs to know about learned values, apart from the numbers themselves."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from ...models import MODELS
from ..support import FlipqError, usercode

Kind = Literal["table", "network"]
NETWORK_SHAPE = ("model", "width", "depth", "afterstates", "dueling", "atoms")


class ValuesSpec(BaseModel):
    """An export stores this. Playing never reads the settings that trained it."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    game: str
    board: int
    kind: Kind
    margin_weight: float = Field(ge=0, le=1)  # with gamma, the scale of the values
    gamma: float = Field(ge=0, le=1)

    initial_q: float = 0.0  # a table's

    model: str = ""  # this and the rest are a network's
    width: int = Field(0, ge=0, le=1024)
    depth: int = Field(0, ge=0, le=20)
    afterstates: bool = False
    dueling: bool = False
    atoms: int = Field(0, ge=0, le=201)
    architecture: dict[str, Any] = {}  # further arguments of its class, such as the lines it reads

    def replaced(self, **changes: object) -> "ValuesSpec":
        return self.model_copy(update=changes)


def find_network(choice: object) -> usercode.Component:
    """What `--model`, or a spec's `model`, stands for. Only a user's own needs torch here."""
    network = usercode.find(MODELS, choice, "--model", "torch.nn:Module")
    own = network.own_class
    if own is not None and (
        not callable(own) or isinstance(own, usercode.imported("torch.nn:Module"))
    ):
        raise FlipqError(
            f"Give the network's class, not an instance such as {usercode.short(network.name)}: "
            "flipq builds it, as Network(size, outputs)."
        )
    return network
