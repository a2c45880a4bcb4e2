"""The Exercise view: a question, the marks of an answer, and the working."""

from typing import Any

from learnrules.rules.errors import SettingError


def question(request: Any) -> dict[str, Any]:
    raise SettingError("Exercises are not ready yet.")


mark = solution = question
