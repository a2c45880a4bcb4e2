"""The pass forward in time, which the Elman net and the reservoir share."""

import functools
from typing import NamedTuple

import numpy as np

from learnrules.networks.engine.arithmetic import tanh
from learnrules.networks.engine.jit import Kernel
from learnrules.networks.engine.operations import add_rows, add_to_rows, each, product, sparse_product
from learnrules.networks.engine.primitives import Layout

Array = np.ndarray


class Hidden(NamedTuple):
    """The recurrent layer. Its weights have a row for each receiving unit."""

    u: Array  # from the inputs
    w: Array  # from the state one step earlier
    b: Array
    leak: float
    senders: Array  # if w holds only the links that exist, the unit that each comes from; else it is empty
    echo: Array  # room for W·h(t−1), as a table of one row


def hidden_layer(u: Array, w: Array, b: Array, leak: float, sparse: bool = False) -> Hidden:
    """With `sparse`, a matrix that is mostly zeros is cut down to its links."""
    senders = np.zeros((0, 0), np.uint32)
    if sparse and 0 < (most := np.count_nonzero(w, axis=1).max()) <= len(w) // 8:
        senders = np.argsort(w == 0, axis=1, kind="stable")[:, :most].T.astype(np.uint32, order="C")
        w = w[np.arange(len(w)), senders]
    u, w, b = (np.ascontiguousarray(part, float) for part in (u, w, b))
    return Hidden(u, w, b, float(leak), senders, np.zeros((1, len(b))))


next_state = each(lambda net, old, leak: (1.0 - leak) * old + leak * tanh(net))


def forward(layer: Hidden, x: Array, net: Array, h: Array) -> None:
    """Take the rows of x in order. h[0] holds the state before them, and h[t + 1] gets the state after row t."""
    product(x, layer.u, net)
    add_to_rows(layer.b, net)
    for t in range(len(x)):
        if len(layer.senders):
            sparse_product(h[t], layer.senders, layer.w, layer.echo[0])
        else:
            product(h[t : t + 1], layer.w, layer.echo)
        add_rows(layer.echo, net[t])
        next_state(net[t], h[t], layer.leak, h[t + 1])


@functools.cache
def kernel() -> Kernel:
    return Kernel(forward, Layout(size="online"))
