"""Turns what the page asks for into a network and its data, by the same calls as `learnrules train`."""

import hashlib
import re
from typing import Any, NamedTuple, NoReturn

from learnrules.data import BUILTIN, OPTIONS, Dataset, load_bytes, mnist, typed
from learnrules.data.builtin import make
from learnrules.experiments.setup import Setup, needs_target, setup
from learnrules.networks import Network, network
from learnrules.networks.core.blocks import printable
from learnrules.rules.errors import DataError, SettingError, unknown
from learnrules.rules.settings import read_settings, split_spec
from learnrules.working.commands import flags

from . import limits
from .stores import Recent

DATA = [name for name in BUILTIN if name not in (*mnist.SOURCES, "letters", "patterns")]
READING = {name: option for name, option in OPTIONS.items() if option.example != "a file"}  # no path is opened
TYPED = "table.csv"  # the name of a typed table, in messages and in the command

_files: Recent[bytes] = Recent(limits.FILES)


class Experiment(NamedTuple):
    setup: Setup
    asked: Network  # with only the settings that the user gave
    words: list[str]  # name the data on the command line
    python: str  # an expression for the data


def field(request: Any, name: str, kind: type, default: Any = None) -> Any:
    """One entry of a request, which must be of this type."""
    value = request.get(name, default) if isinstance(request, dict) else None
    if type(value) is not kind:
        raise SettingError(f"The request needs {name}, of type {kind.__name__}. Reload the page.")
    return value


def texts(request: Any, name: str) -> dict[str, str]:
    """Settings as they were typed."""
    given = field(request, name, dict, {})
    return {key: field(given, key, str) for key in given}


def keep_file(content: bytes, name: str) -> str:
    """Hold an uploaded file in memory, and return the key by which requests name it."""
    limits.check_file(content, name)
    key = hashlib.sha256(content).hexdigest()[:16]
    _files.get(key, lambda: content)
    return key


def build_network(request: dict, kind: str | None = None) -> Network:
    name, settings = split_spec(field(request, "rule", str))
    settings |= texts(request, "settings")
    limits.check_text(settings)
    if "rule" in settings:
        raise SettingError("rule is not a setting.")
    named = settings.pop("network", None)
    net = network(name, kind or named, **settings)
    limits.check_settings(net)
    return net


def build(request: dict) -> Experiment:
    """The data are drawn `points`, a typed `table`, an uploaded `file`, or a built-in set. No path is ever opened."""
    net = build_network(request)
    if net.recurrent:  # it has no picture in the plane
        raise SettingError(f"A {net.name} network stores patterns. Try the rule under Remember.")
    source = _drawn if "points" in request else _own if request.keys() & {"table", "file"} else _built_in
    run, words, python = source(net, request)
    limits.check_data(run)
    return Experiment(run, net, words, python)


def set_up(net: Network, source: Any, options: dict | None = None, **how: Any) -> Setup:
    """The run that `learnrules train` makes of the settings that this network was given."""
    return setup(net.rule, source, net.given() | {"network": net.name}, options, **how)


def _built_in(net: Network, request: dict) -> tuple[Setup, list[str], str]:
    name, options = field(request, "data", str), texts(request, "options")
    if name not in DATA:
        raise unknown("data", name, DATA)
    limits.check_text(options)
    values = read_settings(BUILTIN[name].settings, options, name)
    for key, value in values.items():
        if key in limits.DATA_SIZES:
            limits.at_most(value, limits.DATA_SIZES[key], key)
    spec = f"{name}:{','.join(f'{key}={value}' for key, value in values.items())}".removesuffix(":")
    run = set_up(net, spec, reader=lambda spec, coding, **_: make(spec, coding))
    chooses_coding = "coding" in BUILTIN[name].settings and "coding" not in values
    coding = f", coding={net.report().coding()!r}" if chooses_coding else ""
    return run, [spec], f"lr.dataset({run.data.name!r}{coding})"


def _drawn(net: Network, request: dict) -> tuple[Setup, list[str], str]:
    """Points come as "0.5 1 A; 2 0 B". Classes are letters, which no network takes for numbers to fit."""
    points = [point.split() for point in field(request, "points", str).split(";") if point.strip()]
    limits.at_most(len(points), limits.POINTS, "drawn points")
    if not points:
        raise DataError("There are no points yet. Click in the plane to add some.")
    if any(len(point) != 3 or not re.fullmatch("[A-J]", point[2]) for point in points):
        raise DataError("A drawn point is two numbers and a class from A to J.")
    inputs, labels = "; ".join(f"{x} {y}" for x, y, _ in points), [label for _, _, label in points]
    if len(set(labels)) == 1 and not net.supervised:
        return set_up(net, typed(inputs)), ["--inputs", inputs], f"lr.data.typed({inputs!r})"
    desired = " ".join(labels)
    words = ["--inputs", inputs, "--desired", desired]
    return set_up(net, typed(inputs, desired)), words, f"lr.data.typed({inputs!r}, {desired!r})"


def own_table(request: Any) -> tuple[str, bytes, dict[str, Any]]:
    """The name, the content and the reading options of a typed `table` or an uploaded `file`."""
    given = texts(request, "options")
    limits.check_text(given)
    options = read_settings(READING, given, "the file")
    limits.check_reading(options)
    if "table" in request:
        text = field(request, "table", str)
        limits.at_most(len(text), limits.TABLE, "the characters in a typed table")
        return TYPED, text.encode(errors="replace"), options
    name = re.split(r"[/\\]", printable(field(request, "name", str)))[-1][-100:] or "data"

    def gone() -> NoReturn:
        raise DataError(f"The playground does not have the rows of {name}. Drop {name} on the page again.")

    return name, _files.get(field(request, "file", str), gone), options


def _own(net: Network, request: dict) -> tuple[Setup, list[str], str]:
    """With `labelled`, a rule without a teacher gets the same inputs as a rule with one: the target is not an input."""
    name, content, options = own_table(request)
    if field(request, "labelled", bool, False) and not needs_target(net) and "target" not in options:
        options |= _usual_target(name, content, options)
    how: dict[str, Any] = {}  # the keywords that make `lr.dataset` read it likewise

    def read(_: Any, patterns: bool, supervised: bool, **rest: Any) -> Dataset:
        how.update({} if supervised else {"supervised": False}, **options)
        return load_bytes(content, name, supervised=supervised, **rest)

    run = set_up(net, None, options, reader=read)
    path = name if re.match(r"\w[^:]*\.", name) else f"./{name}"  # never a flag, stdin or a built-in set
    given = "".join(f", {key}={value!r}" for key, value in how.items())
    return run, [path, *flags(options | texts(request, "options"))], f"lr.dataset({path!r}{given})"


def _usual_target(name: str, content: bytes, options: dict[str, Any]) -> dict[str, str]:
    """The option that names the column which only a rule with a teacher would take as its target."""
    taught, untaught = (load_bytes(content, name, supervised=supervised, **options) for supervised in (True, False))
    if taught.features == untaught.features:
        return {}
    columns = taught.schema["columns"]
    targets = [column for column in untaught.schema["inputs"] if column not in taught.schema["inputs"]]
    return {"target": ",".join(one if one.isidentifier() else str(columns.index(one) + 1) for one in targets)}
