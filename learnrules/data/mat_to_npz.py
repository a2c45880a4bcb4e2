"""A script: a MATLAB file on standard input becomes a .npz file of at most argv[1] bytes."""

import io
import math
import sys

NOT_NUMBERS = ("cell", "struct", "object", "char", "function", "opaque", "unknown")


def main() -> None:
    import numpy as np
    import scipy.io
    import scipy.sparse

    file, packed = io.BytesIO(sys.stdin.buffer.read()), io.BytesIO()
    shapes = {name: shape for name, shape, kind in scipy.io.whosmat(file) if kind not in NOT_NUMBERS}
    if 8 * sum(map(math.prod, shapes.values())) > int(sys.argv[1]):
        sys.exit(f"it unpacks to more than {int(sys.argv[1]) / 1e6:,.0f} MB")
    found = scipy.io.loadmat(file, variable_names=list(shapes))
    np.savez(packed, **{n: found[n].toarray() if scipy.sparse.issparse(found[n]) else found[n] for n in shapes})
    sys.stdout.buffer.write(packed.getvalue())


if __name__ == "__main__":
    main()
