"""Puts the result of the experiments into words."""

from learnrules.export import typed_setting
from learnrules.networks.core.case import Finding
from learnrules.networks.core.standing import DIVERGED, Standing
from learnrules.networks.core.words import listed
from learnrules.reserved import TAKEN

from .cures import Search
from .trials import Settings

LIMITED = Finding("limited", "The limit on the work left some changes untried; --thorough lifts it.")


def _typed(name: str, value: object) -> str:
    """A rule's field that has no flag of its own is written as in a spec."""
    flag = "--seed" if name == "random_state" else name if name in TAKEN else "--" + name.replace("_", "-")
    return flag if value is None else f"{flag}{'=' if name in TAKEN else ' '}{typed_setting(name, value)}"


def in_words(settings: Settings) -> str:
    """Such as "with --l2 0", or "without --weights"."""
    others = {name: value for name, value in settings.items() if name != "rule"}
    given = " ".join(_typed(name, value) for name, value in others.items() if value is not None)
    removed = " or ".join(_typed(name, value) for name, value in others.items() if value is None)
    rule = settings.get("rule") and f"the rule {settings['rule']}"
    parts = {"with": " and ".join(filter(None, [rule, given])), "without": removed}
    return " and ".join(f"{words} {part}" for words, part in parts.items() if part)


def cause(why: str, settings: Settings, before: Standing, after: Standing) -> Finding:
    changed = in_words(settings)
    verb = "failed because of" if before.share < 0.7 and after.share >= 0.5 else "was limited by"
    if before is DIVERGED:
        text = f"It diverged because of {why}: it gets {after.words} {changed}."
    elif after.always:  # measures with long names
        text = f"It {verb} {why}. Now it gets {before.words}. But it gets {after.words} {changed}."
    else:
        text = f"It {verb} {why}: {before.words}, and {after.again or after.words} {changed}."
    return Finding("cause", text, why)


def of_search(search: Search) -> list[Finding]:
    """The cause, or else what was tried in vain."""
    if best := search.best:
        found = [cause(best.change.cause, best.settings, search.before, best.standing)]
        return [*found, LIMITED] if search.cut and best.standing.poor else found
    found = []
    for outcome in search.memorising[:1]:
        text = f"It gets {outcome.standing.words} {in_words(outcome.settings)}, but only by memorising"
        found.append(Finding("memorising", f"{text}: on rows that were held out of that training it did no better."))
    in_vain = [one for one in search.tried if not any(one is other for other in search.memorising)]
    asked = ({name: one.settings[name] for name in one.change.settings} for one in in_vain)
    tried = list(dict.fromkeys(in_words(settings).removeprefix("with ") for settings in asked))
    listing = f" With the other settings held, these changes helped little or not at all: {listed(tried, 12)}."
    found.append(Finding("no-cause", "No cause was found." + (listing if tried else "")))
    return [*found, LIMITED] if search.cut else found


def repeating(command: str) -> Finding:
    return Finding("command", f"To repeat that: {command}")


def not_the_settings(before: Standing, fresh: Standing) -> Finding:
    text = f"Its settings are not the cause: {before.words}, and {fresh.words} after a fresh fit on these rows."
    return Finding("cause", text, "not fitted on these rows")
