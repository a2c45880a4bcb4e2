"""An exercise typed on the command line."""

import re

import numpy as np

from learnrules.rules.errors import SettingError
from learnrules.rules.settings import cells, number

from .dataset import Dataset, counted


def typed(inputs: str, desired: str | None = None) -> Dataset:
    """Rows typed as "1 1; 1 0", with targets typed as "1 -1", "1 -1; 1 1" or "yes no"."""
    X = _numbers(_rows(inputs, "--inputs"), "--inputs")
    if desired is None:
        return Dataset("typed", X)
    words = _rows(desired, "--desired")
    if words.shape == (1, len(X)):
        words = words.T
    if len(words) != len(X):
        given = counted(words.size, "value") if len(words) == 1 else counted(len(words), "row")
        raise SettingError(
            f"--inputs has {counted(len(X), 'row')} and --desired has {given}. Give a target for each row, "
            'and separate the rows with semicolons: --inputs "1 1; 1 0" --desired "1; -1".'
        )
    if words.shape[1] == 1 and not any(re.fullmatch(r"[-−–+.√]*\d([-−–+.\d/√eE]*\d)?%?", word) for word in words.flat):
        return Dataset("typed", X, words.astype(str), task="classify")
    return Dataset("typed", X, _numbers(words, "--desired"), schema={"typed": True})


def _rows(text: str, flag: str) -> np.ndarray:
    rows = cells(text)
    if not rows:
        raise SettingError(f'{flag} is empty. Type rows such as "1 1; 1 0".')
    if re.search(r"\d,\d+ +[-−–+]?\d", text) or re.search(r"\d +[-−–+]?\d+,\d", text):
        raise SettingError(f"{flag} separates its values with both commas and spaces. Write 0.5, not 0,5.")
    for i, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise SettingError(
                f"Row {i} of {flag} has {counted(len(row), 'value')} and row 1 has {len(rows[0])}. "
                "Separate the rows with semicolons."
            )
    return np.array(rows, object)


def _numbers(words: np.ndarray, flag: str) -> np.ndarray:
    values = np.empty(words.shape)
    for place, word in np.ndenumerate(words):
        try:
            values[place] = number(word)
        except (ValueError, ArithmeticError):
            raise SettingError(f"{word!r} in {flag} is not a number. Type 2, -0.5, 1/3 or 1/√2.") from None
    return values
