import gc
import os
import shlex
import subprocess
import sys
import textwrap

import pytest
from browsing import address, browser, built_site, plugin, server, site, visit  # noqa: F401  (fixtures)
from click.testing import CliRunner
from hypothesis import settings

import learnrules as lr
from learnrules.cli import main
from learnrules.networks.core import named_measures
from learnrules.networks.engine import choice
from learnrules.rules import plugins

os.environ["MPLBACKEND"] = "agg"
os.environ["OPENBLAS_THREAD_TIMEOUT"] = "4"  # or an idle BLAS thread would keep the other worker's core busy
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")

INSTAR = '''
from dataclasses import dataclass
from learnrules import Synapse, SynapticRule

@dataclass(frozen=True)
class Instar(SynapticRule):
    """Grossberg's instar: an active unit's weights move toward its input."""

    name = "instar"
    family = "hebbian"
    rate: float = 0.1

    def change(self, s: Synapse) -> float:
        return self.rate * s.y * (s.x - s.w)
'''


def pytest_collection_finish():
    """Python would search all that the tests have imported for garbage, over and over."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def own_registry():
    """What a test registers is gone after it."""
    tables = [*(kind.known for kind in (lr.Rule, lr.Activation, lr.Loss) if kind.catalogue()), plugins.sources]
    tables += [plugins.files, plugins.failures, lr.Network.known, named_measures.catalogue()]
    before = [dict(table) for table in tables]
    yield
    for table, old in zip(tables, before):
        table.clear()
        table.update(old)


@pytest.fixture(autouse=True)
def own_account():
    """What a test compiles does not depend on the tests before it."""
    choice.PROCESS.work.clear()
    choice.PROCESS.runs.clear()
    choice.PROCESS.compiled.clear()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def instar(folder):
    (folder / "instar.py").write_text(INSTAR)
    return folder / "instar.py"


@pytest.fixture
def uncompiled(monkeypatch):
    monkeypatch.setenv("LEARNRULES_COMPILE", "never")


@pytest.fixture
def cli(folder):
    """Runs a command line in this process, and checks its exit status."""

    def run(line, status=0, stdin=None):
        result = CliRunner().invoke(main, shlex.split(line), input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def python(folder):
    """Runs code in a fresh process, and returns what it printed."""

    def run(code, **environment):
        command = [sys.executable, "-c", textwrap.dedent(code)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", env=os.environ | environment, timeout=300)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run
