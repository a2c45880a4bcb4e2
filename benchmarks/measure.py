"""Times learnrules against the fastest peer on each job. With no job named, rewrites the table in the docs.

python benchmarks/measure.py [JOB ...]
"""

import multiprocessing
import os
import re
import sys
import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path

import resonance  # noqa: F401  (it adds its job)
import sequence_jobs  # noqa: F401  (registers its jobs)
from jobs import JOBS

PAGE = Path(__file__).parent.parent / "docs" / "speed.md"
HEADER = "| Job | Peer | Peer's time | Ours | Ratio | Goal | Result, peer / ours | Extra memory | Compiling |"


def timed(side):
    time.sleep(0.3)  # lets the other side's idle threads stop spinning
    start = time.perf_counter()
    judge = side()
    return time.perf_counter() - start, judge


def measure(name):
    """The best of five turns each, after a first turn in which both sides compile."""
    warnings.simplefilter("ignore")
    ours, peer = JOBS[name].make()
    first, turns = timed(ours)[0], []
    repeats = 2 if timed(peer)[0] > 5 else 5
    turns = [(timed(ours), timed(peer)) for _ in range(repeats)]
    tracemalloc.start()
    ours()
    memory = tracemalloc.get_traced_memory()[1]
    times = [min(turn[side][0] for turn in turns) for side in (0, 1)]
    return *times, *(float(judge()) for _, judge in turns[-1]), memory, max(0, first - times[0])


def main(names):
    lines, fair = [HEADER, "|---|---|--:|--:|--:|--:|---|--:|--:|"], True
    print(HEADER)
    for name in names or JOBS:
        with tempfile.TemporaryDirectory() as cache:
            if not names:
                os.environ["NUMBA_CACHE_DIR"] = cache
            with multiprocessing.get_context("spawn").Pool(1) as process:
                ours, peer, our_result, peer_result, memory, compiling = process.apply(measure, [name])
        job = JOBS[name]
        shortfall = (peer_result - our_result) * (1 if job.slack > 0 else -1)
        fair &= (equal := shortfall <= abs(job.slack))
        result = f"{job.quality} {peer_result:.4g} / {our_result:.4g}" + " **worse**" * (not equal)
        cells = [
            job.title,
            job.peer,
            f"{peer:.3g} s",
            f"{ours:.3g} s",
            f"**{peer / ours:.1f}×**",
            f"{job.goal:g}×",
            result,
        ]
        lines.append(f"| {' | '.join(cells)} | {memory / 1e6:.0f} MB | {compiling:.0f} s |")
        print(lines[-1], flush=True)
    if not names:
        table = re.compile(r"^\| Job \|.*\n(\|.*\n)*", re.MULTILINE)
        PAGE.write_text(table.sub("\n".join(lines) + "\n", PAGE.read_text("utf-8"), 1), "utf-8")
    return 0 if fair else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
