"""Puts a finished site into the user's folder. It replaces only the files that an earlier build wrote there."""

import shutil
from pathlib import Path

from learnrules.networks.core.words import listed
from learnrules.rules.errors import DataError

LIST = "learnrules-site.txt"  # the files of the site, one on each line


def files_in(folder: Path) -> list[str]:
    paths = [path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()]
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def require_own(folder: Path) -> None:
    """The folder must be new, or empty, or hold a site and nothing else."""
    if folder.exists() and not folder.is_dir():
        raise DataError(f"{folder} is a file. Name a new or empty folder.")
    own = (folder / LIST).read_text("utf-8", "replace").splitlines() if (folder / LIST).is_file() else []
    if others := [name for name in files_in(folder) if name not in own]:
        raise DataError(
            f"{folder} holds files that are not part of a site: {listed(others, 3)}. "
            "Nothing was changed. Name a new or empty folder."
        )


def replace(folder: Path, site: Path) -> None:
    """The list is written before the files, so a build that is interrupted here can be run again."""
    require_own(folder)
    for name in files_in(folder):
        if name != LIST:
            (folder / name).unlink()
    folder.mkdir(parents=True, exist_ok=True)
    names = files_in(site)
    (folder / LIST).write_text("".join(f"{name}\n" for name in [LIST, *names]), "utf-8")
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(site / name, folder / name)
