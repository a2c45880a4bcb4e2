"""Clusters, Windows, containers and full disks."""

import builtins
import configparser
import csv
import errno
import os
import subprocess
import sys
import threading
from concurrent.futures import Future
from pathlib import Path

import distributed
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import learnrules as lr
from learnrules.experiments import cluster, row_file
from learnrules.networks.core import limits
from learnrules.networks.engine import threads
from learnrules.networks.memory.search import Search
from learnrules.working import shell

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def seeds_in(path):
    with open(path, newline="") as file:
        return [int(row["seed"]) for row in csv.DictReader(file)]


def test_numba_is_bounded_above_and_pykdtree_is_not_required():
    setup = configparser.ConfigParser()
    setup.read(Path(__file__).parent.parent / "setup.cfg")
    required = setup["options"]["install_requires"].splitlines()
    assert all("<" in line for line in required if line.startswith("numba"))
    assert not any("pykdtree" in line for line in required)


@pytest.mark.parametrize("count", [1, 5])
@pytest.mark.parametrize(("metric", "peer"), [("euclidean", "euclidean"), ("manhattan", "cityblock")])
def test_the_tree_finds_the_nearest_rows(metric, peer, count):
    rng = np.random.default_rng(0)
    X, Q = rng.normal(size=(6000, 3)), rng.normal(size=(900, 3))
    search = Search(X, metric, len(Q))
    distances, rows = search.nearest(Q, count)
    table = cdist(Q, X, peer)
    assert search.tree is not None
    assert np.array_equal(rows, table.argsort()[:, :count])
    assert np.allclose(distances, np.sort(table)[:, :count])


def test_the_tree_finds_rows_that_are_equal_to_the_queries():
    X = np.random.default_rng(0).integers(0, 20, size=(6000, 2)).astype(float)
    distances, rows = Search(X, "euclidean", 900).nearest(X[:900], 3)
    assert np.array_equal(distances, np.sort(cdist(X[:900], X))[:, :3])
    assert np.array_equal(X[rows[:, 0]], X[:900])


# Dask


def local_cluster(workers, processes=False):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp"}
    return distributed.LocalCluster(n_workers=workers, processes=processes, **options)


def test_workers_get_a_plug_in_with_its_neighbours_and_keep_nothing(instar, folder):
    (folder / "course").mkdir()
    plugin = folder / "course" / "instar.py"
    plugin.write_text("from gains import GAIN\n" + instar.read_text().replace("self.rate *", "GAIN * self.rate *"))
    plugin.with_name("gains.py").write_text("GAIN = 3.0")
    lr.load_plugin(plugin)
    (folder / "course").rename("gone")  # as on another machine
    with local_cluster(1, processes=True) as local, local.get_client() as client:
        before = client.run(lambda dask_worker: list(dask_worker.plugins))
        rows = lr.sweep("instar", "moons:n=40", runs=3, scheduler=local.scheduler_address).rows
        assert rows == lr.sweep("instar", "moons:n=40", runs=3).rows
        assert client.run(lambda dask_worker: list(dask_worker.plugins)) == before
        assert [list(local.scheduler.worker_plugins)] == list(before.values())


def test_a_cluster_without_workers_is_reported(monkeypatch, caplog):
    monkeypatch.setattr(cluster, "WAIT", 1)
    with local_cluster(0) as local, pytest.raises(lr.DataError, match=r"no workers.*dask worker tcp://127"):
        lr.sweep("perceptron", "and", runs=2, scheduler=local.scheduler_address)
    assert "Waiting up to 1 seconds" in caplog.text


def test_a_scheduler_that_closes_is_reported_and_finished_rows_are_kept(folder):
    counts = []
    with local_cluster(1) as local:

        def close_after_three(done, total):
            counts.append(done)
            if done == 3:
                local.close()

        with pytest.raises(lr.DataError, match=r"scheduler at .* closed"):
            how = {"scheduler": local.scheduler_address, "out": "rows.csv", "progress": close_after_three}
            lr.sweep("hebb", "and", runs=300, **how)
    assert len(set(seeds_in("rows.csv"))) == counts[-1] >= 3


# Windows


@pytest.mark.parametrize(
    ("word", "printed"),
    [
        (r"C:\labs\and.csv", r"C:\labs\and.csv"),
        (r"C:\My Labs\and.csv", r'"C:\My Labs\and.csv"'),
        ("C:\\My Labs\\", r'"C:\My Labs\\"'),
        (r"C:\Users\Zoë\R&D (2)\it's.csv", '''"C:\\Users\\Zoë\\R&D (2)\\it's.csv"'''),
        ("1 -1; -1 1", '"1 -1; -1 1"'),
        ("moons:n=50,noise=0.1", '"moons:n=50,noise=0.1"'),
        ('size "cm"', '"size ""cm"""'),
        ("-0.5", "-0.5"),
        ("-a.csv", '"-a.csv"'),
        ("--dead-zone", "--dead-zone"),
    ],
)
def test_words_for_windows_shells(monkeypatch, word, printed):
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        assert shell.quoted(word) == printed


def test_the_wait_for_results_wakes_up_so_that_ctrl_c_can_end_it():
    def interrupt():
        raise KeyboardInterrupt

    slow, quick = Future(), Future()
    threading.Timer(0.01, quick.set_result, [1]).start()
    results = threads.as_finished([slow, quick], interrupt)
    quick.result()
    assert next(results) is quick
    with pytest.raises(KeyboardInterrupt):
        next(results)


@pytest.fixture
def locked(folder, monkeypatch):
    """The names in this set can be neither written nor replaced, as on Windows while Excel has them open."""
    names = set()

    def guarded(action, place):
        def attempt(*given, **named):
            if Path(given[place]).name in names:
                raise PermissionError(errno.EACCES, "Permission denied")
            return action(*given, **named)

        return attempt

    monkeypatch.setattr(row_file, "open", guarded(builtins.open, 0), raising=False)
    monkeypatch.setattr(os, "replace", guarded(os.replace, 1))
    return names


@pytest.mark.parametrize(
    ("opened", "closed", "complete"), [(2, 4, "rows.csv"), (2, 6, "rows.csv"), (6, 7, "rows.csv"), (2, 7, "rows-2.csv")]
)
def test_a_sweep_loses_no_row_while_its_file_is_locked(locked, caplog, opened, closed, complete):
    def excel(done, total):
        locked.clear()
        if opened <= done < closed:
            locked.add("rows.csv")

    assert len(lr.sweep("hebb", "and", runs=6, out="rows.csv", progress=excel).rows) == 6
    assert sorted(seeds_in(complete)) == list(range(6))
    assert complete in caplog.text


def test_ctrl_c_loses_no_row_while_the_file_is_locked(locked):
    def excel(done, total):
        locked.add("rows.csv")
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lr.sweep("hebb", "and", runs=6, out="rows.csv", progress=excel)
    assert len(set(seeds_in("rows-2.csv"))) == 4


# Containers

VERSION_1 = {"memory.limit_in_bytes": 9000, "memory.usage_in_bytes": 4000, "memory.stat": "total_inactive_file 500"}
VERSION_2 = {"memory.max": 9000, "memory.current": 4000, "memory.stat": "anon 3500\ninactive_file 500"}


@linux_only
@pytest.mark.parametrize(
    ("membership", "groups"),
    [
        ("0::/", {".": VERSION_2}),
        ("0::/class/student", {"class": VERSION_2, "class/student": VERSION_2 | {"memory.max": "max"}}),
        ("5:cpu:/docker/abc\n4:memory:/docker/abc\n0::/", {"memory": VERSION_1}),
        ("4:memory:/job", {"memory": VERSION_1 | {"memory.limit_in_bytes": 2**63}, "memory/job": VERSION_1}),
    ],
)
def test_a_containers_limit_bounds_the_free_memory(folder, monkeypatch, membership, groups):
    monkeypatch.setattr(limits, "MEMBERSHIP", folder / "cgroup")
    monkeypatch.setattr(limits, "GROUPS", folder)
    assert limits.memory() > 10**7
    (folder / "cgroup").write_text(membership)
    for group, files in groups.items():
        (folder / group).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / group / name).write_text(f"{content}\n")
    assert limits.memory() == 9000 - 4000 + 500


# Full disks


def on_a_full_disk(line, room=None, stdout=subprocess.DEVNULL):
    """What a command says when no file can grow beyond `room` bytes. It must fail without a traceback."""
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))\n" if room else ""
    command = [sys.executable, "-B", "-c", limit + "from learnrules.cli import main; main()", *line.split()]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    done = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, encoding="utf-8", env=environment)
    assert done.returncode == 1, done.stderr
    assert "Traceback" not in done.stderr and "Exception" not in done.stderr
    return done.stderr


@linux_only
@pytest.mark.parametrize("line", ["--help", "rules", "train perceptron and --json", "trace hebb and", "demo one-step"])
def test_a_full_standard_output_gets_a_message(folder, line):
    with open("/dev/full", "w") as full:
        assert "No space left on device" in on_a_full_disk(line, stdout=full)


@linux_only
@pytest.mark.parametrize(
    "line", ["train perceptron and --save", "trace hebb and -o", "sweep perceptron and --runs 2 -o"]
)
def test_a_full_output_device_gets_a_message(folder, line):
    (folder / "out.csv").symlink_to("/dev/full")
    assert "No space left on device" in on_a_full_disk(f"{line} out.csv")


@linux_only
@pytest.mark.parametrize("line", ["train perceptron and --save m.model", "plot perceptron and -o a.png"])
def test_a_file_that_does_not_fit_is_not_left_in_part(folder, line):
    assert "File too large" in on_a_full_disk(line, room=300)
    assert not list(folder.iterdir())


@linux_only
def test_a_sweep_on_a_full_disk_keeps_whole_rows(folder):
    assert "Cannot write rows.csv: File too large" in on_a_full_disk("sweep hebb and -o rows.csv", room=300)
    text = (folder / "rows.csv").read_bytes()
    header, *rows = csv.reader(text.decode().splitlines())
    assert text.endswith(b"\n") and rows and all(len(row) == len(header) for row in rows)
