"""Writes words as a command line that a shell reads back unchanged."""

import re
import shlex


def quoted(word: str) -> str:
    """One word for a shell. Double quotes, where they are safe, also suit PowerShell."""
    if re.fullmatch(r"[\w./:=+-]+", word, re.ASCII):
        return word
    return f'"{word}"' if re.fullmatch(r"[\w ./:=+;,()%−-]*", word) else shlex.quote(word)
