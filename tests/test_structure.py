"""The front ends know no family of networks, and the networks know no front end. Both are read from the source."""

import ast
from pathlib import Path

import pytest

import learnrules as lr
from learnrules.rules.plugin_files import is_built_in

ROOT = Path(__file__).parent.parent
FRONT_ENDS = ("cli", "data", "experiments", "playground", "plots", "teaching", "working")
FRONT_FILES = [path for folder in FRONT_ENDS for path in (ROOT / "learnrules" / folder).rglob("*.py")]
FRONT_FILES += [path for path in (ROOT / "learnrules").glob("*.py") if path.name != "api.py"]
NETWORK_FILES = sorted((ROOT / "networks").rglob("*.py"))

NETWORKS = {name: kind for name, kind in lr.Network.known.items() if is_built_in(kind)}
CLASSES = {base.__name__ for kind in NETWORKS.values() for base in kind.__mro__ if base not in lr.Network.__mro__}
CLASSES |= {type(kind().report()).__name__ for kind in NETWORKS.values()}
FAMILIES = {kind.__module__.split(".")[2] for kind in NETWORKS.values()}
# These are also the names of rules or of settings, so they are forbidden only in a comparison.
AMBIGUOUS = {*lr.Rule.catalogue(), *(name for kind in NETWORKS.values() for name in kind.settings)}
SHARED = "learnrules.networks.layered.activations"


def imported(tree, package=""):
    """The full name of everything that a module imports."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = package.split(".")[: package.count(".") + 2 - node.level] if node.level else []
            yield from (".".join(filter(None, [*parents, node.module, alias.name])) for alias in node.names)


def texts(tree):
    return [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def families_known(source, package="learnrules.cli"):
    """Each class, module or name of a network that the source mentions."""
    tree = ast.parse(source)
    found = [text for text in texts(tree) if text in CLASSES or text in NETWORKS.keys() - AMBIGUOUS]
    for name in imported(tree, package):
        parts = name.split(".")
        of_a_family = parts[:2] == ["learnrules", "networks"] and FAMILIES & set(parts[2:3])
        if parts[-1] in CLASSES or (of_a_family and not name.startswith(SHARED)):
            found.append(name)
    for node in ast.walk(tree):
        if (name := getattr(node, "id", None) or getattr(node, "attr", None)) in CLASSES:
            found.append(name)
        if isinstance(node, ast.Compare | ast.MatchValue):
            found += [text for text in texts(node) if text in NETWORKS]
    return found


def package_of(path):
    return ".".join(["learnrules", *path.parent.relative_to(ROOT).parts]).replace("learnrules.learnrules", "learnrules")


def test_the_front_ends_know_no_family():
    found = {
        path.relative_to(ROOT).as_posix(): families_known(path.read_bytes(), package_of(path)) for path in FRONT_FILES
    }
    assert len(found) > 50
    assert {path: names for path, names in found.items() if names} == {"learnrules/cli/flags.py": ["hopfield"]}


@pytest.mark.parametrize(
    "source",
    [
        "from learnrules.networks import Memory as M",
        "from ..networks.boltzmann import working",
        "isinstance(net, lr.Competitive)",
        "isinstance(net, Layered)",
        "net.name == 'memory'",
        "net.name in ('competitive', 'other')",
        "STORING = ('bam',)",
        "type(net).__name__ == 'Hopfield'",
    ],
)
def test_a_mention_of_a_family_is_found(source):
    assert families_known(source)


def test_the_networks_import_no_front_end_and_never_print():
    assert len(NETWORK_FILES) > 50
    for path in NETWORK_FILES:
        tree = ast.parse(path.read_bytes())
        for name in imported(tree, package_of(path)):
            assert name.split(".")[0] not in ("matplotlib", "click"), path
            assert not name.startswith("learnrules") or name.startswith(("learnrules.networks", "learnrules.rules")), (
                path
            )
        assert "print" not in [node.id for node in ast.walk(tree) if isinstance(node, ast.Name)], path


@pytest.mark.parametrize("line", ["train perceptron xor", "trace backprop xor", "compare and --rule delta --runs 2"])
def test_a_small_command_imports_nothing_heavy_and_no_other_report(python, line):
    code = f"""
        import sys
        from learnrules.cli import main
        main({line.split()}, standalone_mode=False)
        heavy = {{"scipy", "matplotlib", "pandas", "numba", "starlette"}} & set(sys.modules)
        print(sorted(heavy), sorted(name.split(".")[2] for name in sys.modules if name.endswith(".report")))
    """
    assert python(code).endswith("[] ['core', 'layered']")
