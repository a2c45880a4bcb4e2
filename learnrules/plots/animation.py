"""Learning and recall as moving pictures, for slides and notebooks."""

import base64
import html
import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from learnrules.data import Dataset
from learnrules.data.shown import plane, some_rows
from learnrules.networks import Network
from learnrules.networks.core.drawing import Hyperplane
from learnrules.networks.core.files import replacing
from learnrules.networks.core.settling import PatternReport, SettlingReport
from learnrules.rules.errors import SettingError

from .boundaries import MOST_LINES, in_slice
from .choice import PICTURES, natural, options_for
from .energy import energies, outcome_title, show_energy, show_state
from .files import check_suffix
from .plane import dots, flat
from .replay import Replay, targets_for
from .style import COLOURS, PALE, add_to_legend, canvas, label
from .subject import as_dataset, image_shape, title_of

MOST_FRAMES = 60
PLAYER = """<div class="learnrules-player">
<img alt="{title}" src="{first}" style="max-width:100%;display:block">
<button type="button" style="width:5em">Pause</button>
<input type="range" aria-label="Frame" min="0" max="{last}" value="0" style="width:60%;vertical-align:middle">
</div>
<script>
(() => {{
  const player = [...document.querySelectorAll(".learnrules-player:not([data-live])")].pop();
  const [image, button, slider] = player.children, frames = {frames};
  let playing = true;
  const show = (frame) => {{ image.src = frames[slider.value = frame]; }};
  const play = (on) => {{ playing = on; button.textContent = on ? "Pause" : "Play"; }};
  player.dataset.live = "yes";
  button.onclick = () => {{ if (+slider.value === {last}) show(0); play(!playing); }};
  slider.oninput = () => {{ play(false); show(slider.value); }};
  setInterval(() => {{
    if (playing) +slider.value < {last} ? show(+slider.value + 1) : play(false);
  }}, {pause});
}})();
</script>"""


class Animation:
    """A frame for each time that `drawings` has redrawn the figure. They are drawn when they are first needed."""

    def __init__(self, figure: Figure, drawings: Iterator[None], title: str, most: int = MOST_FRAMES) -> None:
        self.title = title
        self._screen, self._drawings, self._most = FigureCanvasAgg(figure), drawings, most
        self._frames: list[bytes] = []

    def render(self, progress: Callable[[int, int], None] | None = None) -> list[bytes]:
        """A PNG for each frame. `progress` is told how many are done, and the most that there can be."""
        for _ in self._drawings:
            self._screen.draw()
            self._screen.figure.set_layout_engine("none")  # the first frame's layout stays, so that nothing jumps
            image = Image.fromarray(np.asarray(self._screen.buffer_rgba())).convert("RGB")
            image.quantize().save(file := io.BytesIO(), "png")  # 256 colours, as a GIF needs
            self._frames.append(file.getvalue())
            if progress:
                progress(len(self._frames), self._most)
        return self._frames

    @property
    def frames(self) -> list[bytes]:
        return self.render()

    @property
    def pause(self) -> int:
        """Between two frames, in milliseconds."""
        return int(np.clip(8000 / len(self.frames), 130, 600))

    def save(self, path: str | Path) -> None:
        """Write a GIF, or a web page with a player that needs no other file."""
        kind = check_suffix(path, animated=True)
        with replacing(path) as file:
            if kind == "html":
                head = f'<!doctype html>\n<meta charset="utf-8">\n<title>{html.escape(self.title)}</title>\n'
                file.write((head + self._repr_html_()).encode())
            else:
                first, *rest = (Image.open(io.BytesIO(frame)) for frame in self.frames)
                pauses = [self.pause] * len(rest) + [2000]
                first.save(file, "gif", save_all=True, append_images=rest, duration=pauses if rest else 2000, loop=0)

    def _repr_html_(self) -> str:
        frames = ["data:image/png;base64," + base64.b64encode(frame).decode() for frame in self.frames]
        return PLAYER.format(
            title=html.escape(self.title), first=frames[0], frames=frames, last=len(frames) - 1, pause=self.pause
        )


def animate(net: Network, data: Any, axes: Any = None, *, y: Any = None, frames: int = MOST_FRAMES) -> Animation:
    """A copy of the network learns the data, beside its learning curve. Early steps get most frames."""
    data = as_dataset(net, data, y)
    replay = Replay(net, data, max(2, frames))
    final = replay.final
    last = replay.steps[-1]
    shown = some_rows(data)[0]
    kind = natural(final, data, axes)
    kind = {"hits": "u-matrix", "patterns": "hinton"}.get(kind, kind)
    options = options_for(kind, axes)
    in_plane = kind in ("boundary", "prototypes", "lattice", "directions") and data.X.shape[1] > 1
    pair = plane(data, axes) if in_plane else []
    in_plane = len(pair) == 2
    trail = []
    figure = Figure((11.5, 4.6), dpi=100, layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(1.25, 1), gridspec_kw={"wspace": 0.06})
    figure.set_layout_engine("constrained", rect=(0.01, 0, 0.97, 1))  # room for the longer numbers of later frames

    def drawings() -> Iterator[None]:
        steps = []
        values = []
        current = replay.rows() if in_plane else {}
        for step, stage in replay:
            left.clear()
            right.clear()
            if kind == "prototypes":
                trail.append(np.array(stage.report().points()))
                options["path"] = trail
            PICTURES[kind](stage, data, ax=left, **options)
            if in_plane:
                _show_step(left, stage, data, pair, current, step)
            name, value = _progress(stage, shown)
            steps.append(step)
            values.append(value)
            canvas(right).plot(steps, values, color=COLOURS[0], linewidth=2, marker="o", markevery=[-1], clip_on=False)
            right.set(xlim=(0, max(last, 1)), ylim=(0, 1.1 * max(*values, _progress(final, shown)[1]) or 1))
            right.locator_params(axis="x", integer=True)
            label(right, f"step {step:,} of {last:,}", f"epoch {stage.result_.epochs:,}", x="step", y=name)
            yield

    return Animation(figure, drawings(), title_of(final, data), len(replay.steps))


def _show_step(
    ax: Axes, net: Network, data: Dataset, pair: list[int], current: dict[int, np.ndarray], step: int
) -> None:
    """Mark the row that this step learned from, and draw the weight vector of each unit that has a line."""
    entries: list = []
    if current:
        rows = flat(current.get(step, data.X[:0]), pair)
        look: dict[str, Any] = {"marker": "s", "facecolors": "none", "edgecolors": COLOURS[4], "linewidths": 2.5}
        dots(ax, rows, s=620 if len(data.X) <= 16 else 200, zorder=7, gid="current", **look)
        square = Line2D([], [], color=COLOURS[4], marker="s", fillstyle="none", ls="none", markersize=11, mew=2)
        entries.append((square, "this step's row"))
    marks = net.report().marks()
    lines = [marks.line] if marks.line else marks.unit_lines[:MOST_LINES]
    for line in lines:
        _weight_arrow(ax, in_slice(line, data.X.mean(axis=0), pair))
    if lines:
        entries.append((Line2D([], [], color=COLOURS[7], linewidth=2.5), "weight vector"))
    add_to_legend(ax, entries)


def _weight_arrow(ax: Axes, line: Hyperplane) -> None:
    """From the line toward the side on which the unit is on. If the line is out of sight, from the middle."""
    window = np.array([ax.get_xlim(), ax.get_ylim()])
    middle, span = window.mean(axis=1), np.ptp(window, axis=1)
    w = line.w * span  # in a window of side 1, where inputs of unequal scales look alike
    if not w.any():
        return
    foot = w * (line.level - line.b - line.w @ middle) / (w @ w)
    start = foot if np.abs(foot).max() < 0.5 else np.zeros(2)
    tip = start + 0.18 * w / np.linalg.norm(w)
    arrow = {"arrowstyle": "-|>", "color": COLOURS[7], "lw": 2.5, "mutation_scale": 18, "shrinkA": 0, "shrinkB": 0}
    ends = [tuple(middle + span * end) for end in (tip, start)]
    drawn = ax.annotate("", ends[0], ends[1], arrowprops=arrow, zorder=7, annotation_clip=False, gid="weights")
    drawn.set_in_layout(False)


def _progress(net: Network, data: Dataset) -> tuple[str, float]:
    return net.report().progress(data.X, targets_for(net, data))


def animate_recall(net: Network, probe: Any, shape: Any = None, *, frames: int = MOST_FRAMES) -> Animation:
    """A Hopfield net or a Boltzmann machine settles from a probe, beside its energy."""
    if not isinstance(report := net.report(), SettlingReport):
        raise SettingError(
            f"A {net.name} network does not settle from a probe. Use a Hopfield net or a Boltzmann machine."
        )
    shape = shape or (np.shape(probe) if np.ndim(probe) == 2 and len(probe) > 1 else None)
    probe = np.ravel(probe)
    levels = energies(report, probe)
    shape = image_shape(len(probe), shape)
    flips = [step.step for step in net.recall_steps(probe) if np.any(step.flipped)]
    wanted = {*flips[:: max(1, -(-len(flips) // max(1, frames - 2)))], len(levels) - 1}
    result = net.recall([probe])[0] if isinstance(report, PatternReport) else None
    ending = outcome_title(result.outcome, f"pattern {result.pattern}") if result else "the last state"
    figure = Figure((9, 4), dpi=100, layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(1, 1.3))

    def show(count: int, state: np.ndarray, title: str) -> None:
        left.clear()
        right.clear()
        show_state(left, net, state, shape, title)
        show_energy(canvas(right), levels, PALE)
        show_energy(right, levels[: count + 1])
        right.plot(count, levels[count], marker="o", color=COLOURS[0])

    # Taken now, since the frames are drawn later.
    states = {
        step.step: report.as_pattern(step.state).copy() for step in net.recall_steps(probe) if step.step in wanted
    }

    def drawings() -> Iterator[None]:
        show(0, probe, "probe")
        yield
        for step, state in states.items():
            show(step, state, ending if step == len(levels) - 1 else f"update {step:,}")
            yield

    return Animation(figure, drawings(), "Recall", 1 + len(states))
