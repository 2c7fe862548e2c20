"""Text files of games or positions."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ..errors import FlipqError

T = TypeVar("T")
MAX_BYTES = 16_000_000


def parse_file(path: Path, parse: Callable[[str], T]) -> T:
    """Parse a text file, and put its name in front of any complaint."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise FlipqError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB. Split it.")
    if b"\0" in content:
        raise FlipqError(f"{path} is binary or UTF-16. Save it as UTF-8 text.")
    try:
        return parse(content.decode("utf-8-sig", errors="replace"))
    except FlipqError as error:
        raise FlipqError(f"{path}: {error}") from None


def content_lines(text: str) -> list[tuple[int, str]]:
    """(line number, text) for each line that holds more than a `%` or `#` comment."""
    lines = (re.split("[%#]", line, maxsplit=1)[0] for line in re.split("\r\n|\r|\n", text))
    stripped = (line.replace("\ufeff", "").strip() for line in lines)
    return [(number, line) for number, line in enumerate(stripped, 1) if line.strip(',;" \t')]
