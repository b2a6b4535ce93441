"""Writing a CCP4/MRC map with NumPy alone."""

import numpy as np


def write_mrc(path, values, cell, sampling, *, start=(0, 0, 0), axes=(1, 2, 3), origin=(0, 0, 0), group=1, stamp=True):
    """`values`, `sampling` and `start` are along x, y and z; `axes` names those of the columns, rows and sections."""
    order = np.subtract(axes, 1)
    header = np.zeros(256, "<i4")
    header[:10] = *np.take(values.shape, order), 2, *np.take(start, order), *sampling
    header.view("<f4")[10:16], header[16:19], header[22] = cell, axes, group
    header.view("<f4")[49:52] = origin
    header[52:54] = np.frombuffer(b"MAP " + (b"DA\0\0" if stamp else bytes(4)), "<i4")
    path.write_bytes(header.tobytes() + values.transpose(order).astype("<f4").tobytes("F"))
    return path
