"""Sets up a run for each combination of the values that a sweep, or a compared picture, varies."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from learnrules.data import BUILTIN, OPTIONS
from learnrules.export import typed_setting
from learnrules.networks import Network
from learnrules.rules.errors import SettingError, unknown
from learnrules.rules.settings import Setting, number, plain, split_spec

from .judging import is_file
from .probing import PROBING, Probing
from .setup import Setup, built_in, cached_reader, choose_network, pattern_store, setup, stores_patterns
from .splitting import FLIPPED
from .tasks import Row, Task

RESULTS = ("seed", "stop", "epochs", "loss", "steps", "clusters")  # columns of a sweep that a setting may be named as
VARIED_OPTIONS = ("taps", "lags", "horizon", "rows", "target", "features")  # of the ways to read a file


class Axis(NamedTuple):
    owner: str  # rule, data (a built-in set), file (how one is read) or run (its probes or test rows)
    name: str
    values: list[Any]


def _outside_brackets(text: str) -> list[str]:
    """The parts between those commas that no bracket encloses."""
    parts: list[str] = []
    for piece in text.split(","):
        if parts and parts[-1].count("(") > parts[-1].count(")"):
            parts[-1] += "," + piece
        else:
            parts.append(piece)
    return parts


def values_of(text: str) -> list[Any]:
    """Typed values: a list `1,2,4`, a range `1:5` or `0:1:0.25`, or `0.001:1:x10` to multiply. Ends count."""
    if not (match := re.fullmatch(r"([-−\d.e]+)(?::|\.\.)([-−\d.e]+)(?::([x*]?)([\d.e-]+))?", text.strip())):
        return [value.strip() for value in _outside_brackets(text) if value.strip()]
    try:
        first, last, step = number(match[1]), number(match[2]), number(match[4] or 1)
        count = math.floor((math.log(last / first, step) if match[3] else (last - first) / step) + 1e-9) + 1
    except (ValueError, ArithmeticError):
        count = 0
    if not 0 < count <= 10_000:
        raise SettingError(
            f"The range {text} must rise, in at most 10,000 steps. Write FIRST:LAST:STEP, or :x10 to multiply."
        )
    return [f"{first * step**i if match[3] else first + step * i:.12g}" for i in range(count)]


def require_acting(runs: Sequence[Setup]) -> None:
    """Each run takes the settings that act on it. A setting that acts on none of them is refused."""
    for name, message in {name: message for run in runs for name, message in run.dropped.items()}.items():
        if not any(name in run.net.given() and name not in run.job.unused for run in runs):
            raise SettingError(f"{message} Leave it out.")


def _ranked(run: Setup) -> Setup:
    """Settings are ranked on validation rows, never on the test rows."""
    return run.assuming(validation=0.2) if run.held is not None and run.taught and not run.validation else run


def _recalls(net: Network) -> bool:
    return stores_patterns(net) and net.report().needs_data()


def variable(net: Network, source: Any) -> dict[str, dict[str, Setting]]:
    """What can be varied, by its owner. A name that several own is the first one's."""
    name = built_in(source)
    return {
        "data": BUILTIN[name].settings if name else {},
        "run": PROBING if _recalls(net) else {"test_flip": FLIPPED},
        "rule": {name: one for name, one in net.declared().items() if name not in ("random_state", "measures")},
        "file": {name: OPTIONS[name] for name in VARIED_OPTIONS},
    }


def _axis(key: str, values: Any, net: Network, source: Any) -> Axis:
    owners = variable(net, source)
    prefix, _, name = key.rpartition(".")
    allowed = {"": list(owners), "rule": ["run", "rule"], "data": ["data", "file"]}.get(prefix, [])
    if name == "coding" and not prefix:
        allowed = ["rule", "data"]
    owner = next((owner for owner in allowed if name in owners[owner]), None)
    if owner is None:
        known = net.job().offered().keys() & owners["rule"].keys()
        raise unknown("setting to vary", key, [*sorted(known), *owners["data"], *owners["run"], *owners["file"]])
    listed = values_of(values) if isinstance(values, str) else values if np.iterable(values) else [values]
    if name == "rate":  # which may be 1/N
        return Axis(owner, name, [net.with_settings(rate=value).given().get(name) for value in listed])
    return Axis(owner, name, [owners[owner][name].read(key, value) for value in listed])


def _reading(options: Row, picked: Row, axes: Mapping[str, Axis]) -> Row:
    """While one of several columns is the target, the others are no inputs."""
    reading = options | picked
    if "target" in picked and "features" not in reading:
        targets = next(axis.values for axis in axes.values() if axis.name == "target")
        others = [name for name in targets if name != picked["target"] and not is_file(name) and name != "none"]
        if others:
            reading["drop"] = ",".join([*others, *filter(None, [options.get("drop")])])
    return reading


def plan(
    rule: Any,
    source: Any,
    vary: Mapping[str, Any],
    settings: Row,
    test: Any = None,
    measuring: Literal["end", "epochs"] = "end",
    ranked: bool = True,
    among_others: bool = False,
) -> list[Task]:
    """A task, as yet without seeds, for each combination of values. Every value is checked here.

    If the combinations are to be `ranked`, some training rows are held out for that. `among_others` leaves it to the
    caller to refuse a setting that acts on no run.
    """
    given = {name: value for name, value in settings.items() if value is not None}
    options = {name: given.pop(name) for name in OPTIONS if name in given}
    chosen, spec = Network.parse(rule)
    asked = {key.replace("-", "_") for key in [*vary, *given]}
    probed = "noise" in vary or asked & {"store", "probe", "probe_rows"}
    if probed and not built_in(source) and (store := pattern_store(chosen)):
        given.setdefault("network", spec.get("network", store))
    net, name = choose_network(rule, source, {"network": given.get("network")}), built_in(source)
    axes = {key.replace("-", "_"): _axis(key.replace("-", "_"), values, net, source) for key, values in vary.items()}
    if not 0 < math.prod(len(axis.values) for axis in axes.values()) <= 10_000:
        raise SettingError(
            "A sweep takes from 1 to 10,000 combinations of settings. Give each at least one value, or fewer."
        )
    for axis in axes.values():
        if axis.name in (options if axis.owner in ("data", "file") else given):
            raise SettingError(f"{axis.name} is both given and varied. Leave out one or the other.")
    of_run = {key: given.pop(key) for key in [*PROBING, "probe"] if _recalls(net) and key in given}
    of_run |= {"test_flip": given.pop("test_flip", None)}
    for key in given.keys() & {"store", "probe", "probe_rows"} - net.declared().keys():
        raise SettingError(f"--{key.replace('_', '-')} belongs to a network that stores patterns.")

    how: Row = {"test": test, "measuring": measuring, "reader": cached_reader()}
    how |= {"optional": net.declared()} if axes or among_others else {}
    how |= {"assume": _ranked} if axes and ranked else {}
    tasks = []
    for values in itertools.product(*(axis.values for axis in axes.values())):
        picked: dict[str, Row] = {"rule": dict(given), "data": {}, "file": {}, "run": dict(of_run)}
        for axis, value in zip(axes.values(), values):
            picked[axis.owner][axis.name] = value
        data, reading = source, _reading(options, picked["file"], axes)
        if picked["data"]:
            data = f"{name}:" + ",".join(
                f"{key}={one}" for key, one in (split_spec(source)[1] | picked["data"]).items()
            )
        run = setup(rule, data, picked["rule"], reading, test_flip=picked["run"].pop("test_flip"), **how)
        probing = Probing.of(run, data, reading, **picked["run"]) if _recalls(net) else Probing()
        labels = {_column(key, axis): _label(key, value) for (key, axis), value in zip(axes.items(), values)}
        tasks.append(Task(run, (), labels, probing, data if name else None, reading))
    if not among_others:
        require_acting([task.setup for task in tasks])
    return tasks


def _column(key: str, axis: Axis) -> str:
    """A setting that has the name of a result, as loss has, is told from it as rule.loss."""
    return f"{axis.owner}.{key}" if key in RESULTS else key


def _label(name: str, value: Any) -> Any:
    value = plain(value)
    if isinstance(value, list):
        return value[0] if len(value) == 1 else typed_setting(name.split(".")[-1], value)
    return value
