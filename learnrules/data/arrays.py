"""Files of arrays."""

import numpy as np


def read_idx(content: bytes, name: str) -> np.ndarray:
    shape = np.frombuffer(content, ">u4", content[3], 4)
    return np.frombuffer(content, "u1", offset=4 + 4 * content[3]).reshape(shape)
