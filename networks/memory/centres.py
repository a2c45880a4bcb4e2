"""Where the bumps of a radial-basis network are put, and how far apart they are."""

import numpy as np

from learnrules.networks.competitive.buffers import measure
from learnrules.networks.competitive.network import Competitive
from learnrules.networks.core import scaling
from learnrules.networks.core.job import Job
from learnrules.networks.core.starts import need_shape, sample_rows
from learnrules.rules import SettingError


def spacing(job: Job) -> float:
    """The mean distance from a centre to the nearest other, or from a lone centre to the rows."""
    centres = np.unique(job.network.weights_[0], axis=0)
    if len(centres) == 1:
        return float(measure(job.X, centres, job.metric)[1].mean()) or 1.0
    return float(np.partition(measure(centres, centres, job.metric, whole=True)[2], 1, axis=1)[:, 1].mean()) or 1.0


def placing_of(job: Job) -> str:
    return job.centres if isinstance(job.centres, str) else "given"


def given_centres(job: Job) -> np.ndarray:
    """In the data's units. With one input they may be typed in one row."""
    return job.centres.reshape(-1, 1) if job.inputs == 1 and len(job.centres) == 1 else job.centres


def _even_centres(job: Job) -> np.ndarray:
    """A grid from the least to the largest value of each input."""
    if len(job.units) != job.inputs:
        raise SettingError("centres=even lays a grid over one or two inputs. Give its size as units=10 or units=5x5.")
    sides = map(np.linspace, job.X.min(axis=0), job.X.max(axis=0), job.units)
    return np.stack(np.meshgrid(*sides, indexing="ij"), axis=-1).reshape(-1, job.inputs)


def place_centres(job: Job) -> np.ndarray:
    count, placing = int(np.prod(job.units)), placing_of(job)
    if job.weights:
        return need_shape("weights", job.weights[0], (count, job.inputs), "a row for each centre")
    if placing == "given":
        given = need_shape("centres", given_centres(job), (count, job.inputs), "a row for each centre")
        return scaling.scaled(given, job.scale, job.scaling)
    if placing == "all" and count != job.distinct(job.rows):
        raise SettingError("centres=all puts a centre on each training row. Leave out units.")
    if placing in ("samples", "all"):
        return job.X[np.sort(sample_rows(job, count))]
    if placing == "even":
        return _even_centres(job)
    steps = min(200_000, 100 * count + 20 * job.rows)
    finder = Competitive(units=count, conscience=job.conscience, random_state=job.random_state, max_steps=steps)
    return finder.fit(job.X).weights_[0]
