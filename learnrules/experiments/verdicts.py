"""Puts the result of the experiments into words."""

from learnrules.export import typed_setting
from learnrules.networks.core.case import Finding
from learnrules.networks.core.standing import DIVERGED, Standing
from learnrules.networks.core.words import listed

from .cures import Outcome, Search
from .trials import Settings

LIMITED = Finding("limited", "The limit on the work left some changes untried; --thorough lifts it.")


def _flag(name: str) -> str:
    return "--seed" if name == "random_state" else "--" + name.replace("_", "-")


def in_words(settings: Settings) -> str:
    """Such as "with --l2 0", or "without --weights"."""
    given = [
        f"the rule {value}" if name == "rule" else f"{_flag(name)} {typed_setting(name, value)}"
        for name, value in settings.items()
        if value is not None
    ]
    removed = [_flag(name) for name, value in settings.items() if value is None]
    parts = {"with": " ".join(given), "without": " or ".join(removed)}
    return " and ".join(f"{word} {flags}" for word, flags in parts.items() if flags)


def cause(search: Search, cure: Outcome) -> list[Finding]:
    before, after, why = search.before, cure.standing, cure.change.cause
    if before is DIVERGED:
        text = f"It diverged because of {why}: it gets {after.words} {in_words(cure.settings)}."
    else:
        verb = "failed because of" if before.share < 0.7 and after.share >= 0.5 else "was held back by"
        text = f"It {verb} {why}: {before.words}, and {after.again or after.words} {in_words(cure.settings)}."
    return [Finding("cause", text, why), *([LIMITED] if after.poor and search.cut else [])]


def no_cause(search: Search) -> list[Finding]:
    """What was tried in vain."""
    found = []
    if memorising := search.memorising:
        text = f"It gets {memorising.standing.words} {in_words(memorising.settings)}, but only by memorising"
        found.append(Finding("memorising", f"{text}: on rows that were held out of that training it did no better."))
    asked = (
        {name: one.settings[name] for name in one.change.settings} for one in search.tried if one is not memorising
    )
    tried = list(dict.fromkeys(in_words(settings).removeprefix("with ") for settings in asked))
    in_vain = f" These changes helped little or not at all: {listed(tried, 12)}." if tried else ""
    found.append(Finding("no-cause", f"No cause was found.{in_vain}"))
    return [*found, LIMITED] if search.cut else found


def not_the_settings(before: Standing, fresh: Standing) -> Finding:
    text = f"Its settings are not the cause: {before.words}, and {fresh.words} after a fresh fit on these rows."
    return Finding("cause", text, "not fitted on these rows")
