"""All that the page shows of one run at one step."""

from typing import Any

import numpy as np

from learnrules.experiments import diagnose
from learnrules.export import typed_setting
from learnrules.networks import Boltzmann, Memory, RadialBasis
from learnrules.networks.core.runs import Step
from learnrules.networks.layered.layers import Layered
from learnrules.working import sections
from learnrules.working.document import Figures, as_html
from learnrules.working.layers import unit_names

from .experiments import build, field
from .player import Player, player_for
from .scene import Scene

MOST_DRAWN = 16  # units of a layer
MOST_WORKED = 2  # rows of a batch
CURVES = {
    "loss": "loss",
    "validation_loss": "validation loss",
    "errors": "errors in the epoch:",
    "length": "length of w",
}


def frame(request: Any) -> dict[str, Any]:
    """`step` may not be reached at once. `network` and `working` ask for those parts too."""
    step, worked = max(0, field(request, "step", int)), field(request, "working", bool, False)
    view = field(request, "axes", str, ""), field(request, "window", str, "")
    with player_for(request, build) as player:
        player.seek(step, record=worked)
        net, run, data = player.net, player.run, player.setup.data
        scene = player.remembered("scene", view, lambda: Scene(net, data, *view))
        answer = {
            "step": run.steps,
            "per_epoch": run.steps_per_epoch,
            "rows": len(data.X),
            "done": run.done or bool(player.failure),
            "about": player.remembered("about", None, data.summary),
            "settings": player.remembered("settings", None, lambda: in_force(net)),
            "scene": scene.still,
            "curves": _curves(net.history_),
        }
        if player.failure:
            return answer | {"diagnosis": player.failure}
        weights = b"".join(part.tobytes() for part in [*net.weights_, *net.biases_])
        answer["scene"] = scene.still | player.remembered("moving", (view, weights), scene.moving)
        if field(request, "network", bool, False):
            answer["network"] = _diagram(net, data.features)
        if worked and player.records:
            answer["working"] = _working(player)
            answer["scene"]["current"] = scene.points[_rows(player)]
        if run.done:
            answer["diagnosis"] = player.remembered("why", None, lambda: diagnose(net, data))
        return answer


def in_force(net: Any) -> dict[str, str]:
    """Every setting's value, given or derived, as it would be typed."""
    return {
        name: f"{value:.3g}" if isinstance(value, float) else typed_setting(name, value)
        for name, value in net.settings_.items()
        if value is not None and net.origins_[name] != "unused"
    }


def _rows(player: Player) -> np.ndarray:
    """The row that the last step learned from. A batch marks none."""
    rows = np.ravel(player.records[-1].get("rows", ())).astype(int)
    return rows[: int(len(rows) == 1 and not hasattr(player.net, "validation_rows_"))]


def _curves(history: dict[str, np.ndarray]) -> list[dict[str, Any]]:
    names, count = [name for name in CURVES if name in history][:2], len(history.get("epoch", ()))
    kept = np.linspace(0, count - 1, min(count, 300)).round().astype(int)
    return [{"name": CURVES[name], "x": history["epoch"][kept], "y": history[name][kept]} for name in names]


def _diagram(net: Any, features: list[str]) -> dict[str, Any] | None:
    """The first units of each layer, with their weights. A `ring` links each of its units to every other."""
    if isinstance(net, Memory):
        return None
    sizes = [net.weights_[0].shape[1], *map(len, net.weights_)]
    classes = len(getattr(net, "classes_", ()))
    if isinstance(net, Boltzmann):
        hidden = [f"h{k + 1}" for k in range(sum(net.network_settings_["hidden"]))]
        visible = [*features, *([f"y{k + 1}" for k in range(classes)] if classes > 2 else ["y"] * bool(classes))]
        names = [visible + hidden] if len(net.biases_) == 1 else [visible, hidden]
    elif isinstance(net, Layered | RadialBasis):
        names = [features, *unit_names(net)]
    else:
        names = [features, *([str(k + 1) for k in range(size)] for size in sizes[1:])]
    biased = isinstance(net, Layered) and bool(net.network_settings_["bias"])
    return {
        "ring": len(names) == 1,
        "names": [layer[:MOST_DRAWN] for layer in names],
        "sizes": [len(layer) for layer in names],
        "weights": [w[:MOST_DRAWN, :MOST_DRAWN] for w in net.weights_],
        "biases": [b[:MOST_DRAWN] for b in net.biases_] if biased else None,
    }


def _working(player: Player) -> str:
    """The arithmetic as HTML, in which all text is escaped."""
    steps, notes = list(player.records), []
    last = steps[-1]
    if "layers" not in last or np.ndim(last.x) > 1 or np.size(last.y) > 1:  # more than a line each
        steps = [last]
    if "layers" in last and (rows := len(np.atleast_2d(last.x))) > MOST_WORKED:
        layers = [{name: values[:MOST_WORKED] for name, values in layer.items()} for layer in last.layers]
        steps = [Step(last | {"x": last.x[:MOST_WORKED], "layers": layers})]
        notes = [f"This shows the first {MOST_WORKED} of the batch's {rows:,} rows. Δw comes from them all."]
    return as_html([*sections.working(player.net, steps, player.setup.data.features, Figures(3)), *notes])
