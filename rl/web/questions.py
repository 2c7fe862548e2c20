"""The request bodies. A request chooses among the server's players, and can never create one."""

from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict, NonNegativeInt


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)
    usage: ClassVar[str] = "Send a transcript."

    transcript: str


class Numbered(Question):
    usage = "Send a transcript, and a player's number."

    player: int = 0  # an index into the players named at start-up


class ForPlayer(Question):
    usage = "Send a transcript, and a player's name."

    name: str | None = None


class Reviewing(Question):
    usage = "Send a transcript, and the length of its opening."

    opening: NonNegativeInt = 0


class Saving(Reviewing):
    usage = "Send a transcript, an ending of .pgn or .ggf, and the players' names."

    ending: Literal[".pgn", ".ggf"]
    black: str = ""
    white: str = ""
    result: str = ""
    event: str = ""
    date: str = ""
