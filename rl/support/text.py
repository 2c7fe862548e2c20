"""Showing other people's text in a terminal."""

import unicodedata


def visible(text: str) -> str:
    """The text with its control characters spelt out, so that a terminal does not obey them."""
    return "".join(
        ascii(letter)[1:-1] if unicodedata.category(letter) in ("Cc", "Cf", "Cs") else letter
        for letter in text
    )
