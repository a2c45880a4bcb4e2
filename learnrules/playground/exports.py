"""What can be taken away: the command line, the Python code and the model file."""

import contextlib
import copy
import io
from typing import Any

from learnrules.experiments.diagnosis import Examination
from learnrules.experiments.setup import stores_patterns
from learnrules.networks.core.files import save
from learnrules.rules.errors import DivergedError, SettingError
from learnrules.working import commands

from . import experiments, recall
from .experiments import field
from .player import Player, player_for


def _player(request: Any) -> contextlib.AbstractContextManager[Player]:
    probed = isinstance(request, dict) and "probe" in request
    return player_for(request, recall.build if probed else experiments.build)


def texts(request: Any) -> dict[str, str]:
    """The command and the code that make the whole run."""
    with _player(request) as player:
        setup, asked, words, python = player.experiment
        command = commands.command("train", asked, words)
        probe, how = recall.prepare(player, request) if "probe" in request else (None, {})
        code = commands.code(player.net, python if setup.taught else f"{python}.X, None")
        if probe is None:
            return {"command": command, "code": code}
        row = recall.row_of(request["probe"])
        code += f"\nprobe = lr.data.typed({row!r}).X[0]\n"
        if not player.net.report().needs_data():
            command = commands.command("trace", asked, ["--probe", row])
        elif stores_patterns(player.net):
            command = commands.recall_command(player.net, [words[-1], "--probe", row])
        given = "".join(f", {name}={value!r}" for name, value in how.items())
        code += f"*_, last = net.recall_steps(probe{given})\nprint(last.energy, last.state)\n"
        return {"command": command, "code": code}


def cause(request: Any) -> dict[str, str]:
    """What the experiments find of a finished run. Other requests need not wait for them."""
    with _player(request) as player:
        player.seek(2**62, record=False)
        if not (player.run.done or player.failure):
            raise SettingError("The run has not ended yet. Play it, and try again.")
        examination = Examination(copy.deepcopy(player.net), player.setup.data)
    return {"cause": examination.experiments()}


def model(request: Any) -> bytes:
    """The model file of the step that the page shows."""
    step = max(0, field(request, "step", int, 2**62))
    with _player(request) as player:
        player.seek(step, record=False)
        if player.failure:
            raise DivergedError(player.failure)
        if player.run.steps < step and not player.run.done:
            raise SettingError("The run has not got that far yet. Play it, and try again.")
        save(player.net, file := io.BytesIO())
        return file.getvalue()
