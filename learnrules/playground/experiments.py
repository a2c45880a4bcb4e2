"""Turns what the page asks for into a network and its data, by the same calls as `learnrules train`."""

import hashlib
import re
from typing import Any, NamedTuple, NoReturn

from learnrules.data import BUILTIN, OPTIONS, Dataset, load_bytes, mnist, typed
from learnrules.data.builtin import make
from learnrules.experiments.setup import Setup, setup
from learnrules.networks import Network, network
from learnrules.networks.core.blocks import printable
from learnrules.rules.errors import DataError, SettingError, unknown
from learnrules.rules.settings import read_settings, split_spec
from learnrules.working.commands import flags

from . import limits
from .stores import Recent

DATA = [name for name in BUILTIN if name not in (*mnist.SOURCES, "letters", "patterns")]
READING = {name: OPTIONS[name] for name in ("target", "features", "drop", "missing")}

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
    """The data are drawn `points`, an uploaded `file`, or a built-in set. No path is ever opened."""
    net = build_network(request)
    if net.recurrent:  # it has no picture in the plane
        raise SettingError(f"A {net.name} network stores patterns. Try the rule under Remember.")
    source = _drawn if "points" in request else _uploaded if "file" in request else _built_in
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


def _uploaded(net: Network, request: dict) -> tuple[Setup, list[str], str]:
    name = re.split(r"[/\\]", printable(field(request, "name", str)))[-1][-100:] or "data"
    options = texts(request, "options")
    limits.check_text(options)
    options = read_settings(READING, options, "the file")
    how: dict[str, Any] = {}  # the keywords that make `lr.dataset` read it likewise

    def gone() -> NoReturn:
        raise DataError(f"A link does not hold a file's rows. Drop {name} on the page again.")

    def read(_: Any, patterns: bool, supervised: bool, **rest: Any) -> Dataset:
        how.update({} if supervised else {"supervised": False}, **options)
        return load_bytes(_files.get(field(request, "file", str), gone), name, supervised=supervised, **rest)

    run = set_up(net, None, options, reader=read)
    path = name if re.match(r"\w[^:]*\.", name) else f"./{name}"  # never a flag, stdin or a built-in set
    given = "".join(f", {key}={value!r}" for key, value in how.items())
    return run, [path, *flags(options)], f"lr.dataset({path!r}{given})"
