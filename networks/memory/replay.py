"""Stored points are marked by their answers, and a radial-basis network by the weights of its output layer."""

from typing import cast

from learnrules.networks.core.answer_replay import AnswerReplay
from learnrules.networks.core.job import Job
from learnrules.networks.core.learning_replay import LearningReplay
from learnrules.networks.core.replay import Array, Begin, Replay
from learnrules.networks.core.runs import Run
from learnrules.networks.layered.replay import LayeredReplay

from .radial_basis import RadialBasis, Readout


def replay(begin: Begin, job: Job, probes: Array | None) -> Replay:
    def begin_readout(**settings: object) -> Run:
        return cast(Readout, begin(**settings)).inner

    if not isinstance(job.network, RadialBasis):
        return AnswerReplay(begin, probes)
    return LayeredReplay(begin_readout) if job.readout == "delta" else LearningReplay(begin_readout)
