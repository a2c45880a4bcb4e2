"""A script: a MATLAB file on standard input becomes a .npz file of at most argv[1] bytes."""

import io
import math
import sys
from collections.abc import Iterator

import numpy as np


def plain_arrays(name: str, value: object) -> Iterator[tuple[str, np.ndarray]]:
    """A variable as numbers or words, a struct as its fields, and anything else as an empty array."""
    array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
    if array.dtype.names and array.size == 1 and "s0" not in array.dtype.names:  # s0 marks a MATLAB object
        for field in array.dtype.names:
            yield from plain_arrays(f"{name}.{field}", array[field].item())
    elif array.dtype == object and all(np.size(cell) == 1 for cell in array.flat):
        cells = np.array([np.asarray(cell).item() for cell in array.flat]).reshape(array.shape)
        yield name, np.empty(0) if cells.dtype.hasobject else cells
    else:
        yield name, np.empty(0) if array.dtype.hasobject else array


def main() -> None:
    import scipy.io

    file, packed = io.BytesIO(sys.stdin.buffer.read()), io.BytesIO()
    shapes = {name: shape for name, shape, _ in scipy.io.whosmat(file) if not name.startswith("__")}
    if 8 * sum(map(math.prod, shapes.values())) > int(sys.argv[1]):
        sys.exit(f"it unpacks to more than {int(sys.argv[1]) / 1e6:,.0f} MB")
    found = scipy.io.loadmat(file, variable_names=list(shapes))
    arrays = dict(pair for name in shapes for pair in plain_arrays(name, found.get(name)))
    np.savez(packed, **arrays)  # type: ignore[arg-type]
    sys.stdout.buffer.write(packed.getvalue())


if __name__ == "__main__":
    main()
