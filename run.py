"""Sets learnrules up in .venv, the first time, and runs it.

python run.py compare      any learnrules command
python run.py test         the tests
python run.py benchmark    the timings against other libraries
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
PYTHON = HERE / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TASKS = {"test": ["-m", "pytest", "-n", "auto"], "benchmark": ["benchmarks/measure.py"]}


def install(extra: str) -> None:
    """Install again whenever the project has moved or its requirements have changed."""
    stamp, wanted = HERE / ".venv" / f"installed-{extra}", bytes(HERE) + (HERE / "setup.cfg").read_bytes()
    if not (stamp.exists() and stamp.read_bytes() == wanted):
        print("Installing into .venv. It takes a minute, the first time only.", file=sys.stderr)
        if not PYTHON.exists():
            venv.create(HERE / ".venv", with_pip=True, symlinks=os.name != "nt")
        pip = [PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".[{extra}]" if extra else "."]
        if subprocess.call(pip, cwd=HERE, stdout=sys.stderr):
            sys.exit("The installation failed. See pip's message above.")
        folders = ["learnrules", "rules", "networks", "demos"]  # pip compiles only packages that are not editable
        subprocess.call([PYTHON, "-m", "compileall", "-q", *folders], cwd=HERE, stdout=sys.stderr)
        stamp.write_bytes(wanted)


def main(words: list[str]) -> int:
    task = words[0] if words and words[0] in TASKS else ""
    install(task)
    command = [*TASKS[task], *words[1:]] if task else ["-P", "-m", "learnrules", *words]
    process = subprocess.Popen([PYTHON, *command], cwd=HERE if task else None)
    try:
        return process.wait()
    except KeyboardInterrupt:  # the command gets Ctrl-C too, and ends in its own way
        return process.wait()


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("learnrules needs Python 3.11 or later.")
    sys.exit(main(sys.argv[1:]))
