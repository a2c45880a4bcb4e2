"""Adaptive resonance against artlib's back end in C++, which is its fastest."""

import numpy as np
from jobs import images, job

import learnrules as lr

VIGILANCE = 0.7


@job("Fuzzy ART and ART1, 3,000 images", "artlib, in C++", 3, "clusters", -1e-9)
def resonance():
    """Both sides use complement coding. artlib gets its rows coded, and in its own types, before the clock starts.

    Its ART1 divides the overlap by the number of inputs, which here is 2·‖x‖, so it gets half the vigilance.
    """
    from artlib.optimized.backends.cpp.ART1 import ART1
    from artlib.optimized.backends.cpp.FuzzyART import FuzzyART

    grey = images()[0][:3000].astype(float)
    bits = (grey > 0.5).astype(np.float32)
    coded_grey = np.hstack([grey, 1 - grey])
    coded_bits = np.hstack([bits, 1 - bits]).astype(np.int16)

    def ours():
        settings = {"vigilance": VIGILANCE, "epochs": 1, "complement": True}
        nets = [lr.network("fuzzy-art", **settings).fit(grey), lr.network("art1", **settings).fit(bits)]
        return lambda: sum(len(net.weights_[0]) for net in nets)

    def peer():
        models = [FuzzyART(VIGILANCE, 0.001, 1.0).fit(coded_grey), ART1(VIGILANCE / 2, 2.0).fit(coded_bits)]
        return lambda: sum(len(model.W) for model in models)

    return ours, peer
