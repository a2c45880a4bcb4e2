"""Writes words as a command line that a shell reads back unchanged."""

import re
import shlex
import sys


def quoted(word: str) -> str:
    """One word for this system's shell. On Windows it suits both cmd.exe and PowerShell."""
    if sys.platform == "win32":
        return _for_windows(word)
    if re.fullmatch(r"[\w./:=+-]+", word, re.ASCII):
        return word
    return f'"{word}"' if re.fullmatch(r"[\w ./:=+;,()%−-]*", word) else shlex.quote(word)


def _for_windows(word: str) -> str:
    """cmd.exe keeps single quotes, and PowerShell splits a bare word such as -a.csv at its dot."""
    if re.fullmatch(r"[\w./\\:=+-]+", word, re.ASCII) and not re.match(r"-[^-\d.].*[.:]", word):
        return word
    # A program reads a backslash before a quote as an escape, so those backslashes are doubled.
    escaped = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""')
    return f'"{escaped}"'
