"""Reading a file as text, with a clear error for each kind of file that flipq cannot read."""

import math
import re
import sys
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from ..support import FlipqError

Line = tuple[int, str]  # its number in the file, and its text

MAX_BYTES = 16_000_000
STANDARD_INPUT = "-"
FORMATS_READ = "flipq reads PGN, GGF, WTHOR, CSV and transcripts"
ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp932"]
# Japanese that was read as cp1252, or an accented letter that was read as Japanese.
MOJIBAKE = re.compile("[\u201a\u0192\ue000-\uf8ff\uff61-\uff9f]|[A-Za-z][\u4e00-\u9fff]")
INVISIBLE = re.compile("[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
BEFORE_COMMENT = re.compile(r"((?:[^%#0-9]*+#(?=[0-9]))?[^%#]*+)")
UNSUPPORTED_BYTES: dict[bytes | tuple[bytes, ...], str] = {
    b"PK\x03\x04": "a zip archive or a workbook. Unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an Office document. Save it as CSV or text",
    (b"\x1f\x8b", b"BZh9", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!\x1a"): "compressed. Unpack it",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF89a"): f"an image. {FORMATS_READ}",
    b"%PDF-": f"a PDF. {FORMATS_READ}",
}
UNSUPPORTED_TEXTS = {
    "JSON": r'\[?\s*+\{\s*+"|\[(?!\s*+"[a-hA-H][1-8]")[\s\[]*+"',  # but not a list of squares
    "RTF": r"\{\\rtf",
    "XML or HTML": r"<[?!]?[A-Za-z][^<>]*+>\s*+<",
    "SGF": r"\(\s*;[^;]*(?<![A-Z])(GM|FF)\[\d",
}


def read_file(path: Path) -> bytes | str:
    """A file's content, or standard input's for `-`. Reads at most one byte past `MAX_BYTES`."""
    if str(path) == STANDARD_INPUT:
        return getattr(sys.stdin, "buffer", sys.stdin).read(MAX_BYTES + 1)
    with path.open("rb") as file:
        return file.read(MAX_BYTES + 1)


def file_name(path: Path) -> str:
    return "standard input" if str(path) == STANDARD_INPUT else str(path)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Prefix the file's name to any `FlipqError` raised inside."""
    try:
        yield
    except FlipqError as error:
        raise FlipqError(f"{file_name(path)}: {error}") from None


def as_text(content: bytes | str) -> str:
    """The content as text with Unix line ends. Raises for kinds of file that flipq cannot read."""
    if isinstance(content, bytes):
        for signature, kind in UNSUPPORTED_BYTES.items():
            if content.startswith(signature):
                raise FlipqError(f"it is {kind}.")
        readings = from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf)
        content = str(min(readings, key=_unlikeliness, default="\0"))
    if "\0" in content:
        raise FlipqError(f"it is binary. {FORMATS_READ}; save text as UTF-8.")
    text = INVISIBLE.sub("", re.sub("\r\n?", "\n", content))
    text = re.sub(r"(?m)^```\w*$", "", text)  # Markdown code fences, pasted from a chat
    for kind, opening in UNSUPPORTED_TEXTS.items():
        if re.match(opening, text.lstrip()):
            raise FlipqError(f"it is {kind}, which flipq does not read. {FORMATS_READ}.")
    return text


def _unlikeliness(reading: CharsetMatch) -> tuple[bool, bool]:
    """The library judges by samples, and in a file of games those may hold only moves."""
    return reading.encoding != "utf_8", bool(MOJIBAKE.search(str(reading)))


def content_lines(text: str) -> list[Line]:
    """Each line that holds more than a `%` or `#` comment. Before any move, `#2` is a number."""
    lines = (BEFORE_COMMENT.split(line, maxsplit=1)[1].strip() for line in text.split("\n"))
    return [(number, line) for number, line in enumerate(lines, 1) if line.strip(',;" \t')]


def printable(text: str, limit: int = 100) -> str:
    """A name or title on one line, without control characters or terminal escape codes.

    One that is too long keeps both its ends, and gets a checksum so that it stays unlike any other.
    """
    plain = re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", unicodedata.normalize("NFC", text))
    words = "".join(letter if letter.isprintable() else " " for letter in plain).split()
    line = " ".join(words)
    if len(line) <= limit:
        return line
    kept = (limit - 12) // 2
    return f"{line[:kept]}...{line[-kept:]} {zlib.crc32(line.encode()):08x}"
