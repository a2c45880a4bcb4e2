"""All that the page shows of one run at one step."""

from typing import Any

import numpy as np

from learnrules.experiments.diagnosis import Examination
from learnrules.export import typed_setting
from learnrules.networks import Network
from learnrules.networks.core.blocks import Figures
from learnrules.networks.core.drawing import Wiring
from learnrules.networks.core.online import fingerprint, learned
from learnrules.working.document import as_html

from .experiments import build, field
from .player import Player, player_for
from .scene import Scene
from .series import Series

MOST_DRAWN = 16  # units of a layer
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
        player.seek(step)
        net, run, data = player.net, player.run, player.setup.data
        scene = player.remembered(
            "scene", view, lambda: Series(net, data) if net.sequential else Scene(net, data, *view)
        )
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
        if (scale := net.network_settings_.get("scale") or "none") != "none":
            answer["scaled"] = f"The data are scaled first (scale: {scale})."
        if field(request, "network", bool, False):
            answer["network"] = _diagram(net.report().diagram(data.features))
        if worked:
            answer |= _arithmetic(player)
        if player.failure:
            return answer | {"diagnosis": player.failure, "untested": True}
        state = fingerprint(learned(net))
        answer["scene"] = scene.still | player.remembered("moving", (view, state), scene.moving)
        if worked and player.records:
            answer["scene"]["current"] = scene.points[_rows(player)]
        if run.done:
            examination = player.remembered("why", None, lambda: Examination(net, data))
            answer |= {"diagnosis": examination.seen, "untested": examination.needs_experiments}
        return answer


def in_force(net: Network) -> dict[str, str]:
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


def _diagram(wiring: Wiring | None) -> dict[str, Any] | None:
    """The first units of each layer, with their weights. A `ring` links each of its units to every other."""
    if wiring is None or not all(wiring.names):
        return None
    biases = wiring.biases or []
    one_for_each_layer = len(biases) == len(wiring.names) - 1 and not wiring.ring
    return {
        "ring": wiring.ring,
        "names": [layer[:MOST_DRAWN] for layer in wiring.names],
        "sizes": [len(layer) for layer in wiring.names],
        "weights": [w[:MOST_DRAWN, :MOST_DRAWN] for w in wiring.weights],
        "biases": [b[:MOST_DRAWN] for b in biases] if one_for_each_layer else None,
    }


def _arithmetic(player: Player) -> dict[str, Any]:
    """The working as HTML, in which all text is escaped. If it is not found yet, the page should ask `again`."""
    if not player.recover_records():
        return {"again": True}
    if not player.records:
        return {}
    blocks = player.net.report().excerpt(list(player.records), player.setup.data.features, Figures(3))
    return {"working": as_html(list(blocks))}
