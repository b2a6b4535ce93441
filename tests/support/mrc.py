"""Writing a CCP4/MRC map with NumPy alone."""

import numpy as np

MODES = {"i1": 0, "u1": 0, "i2": 1, "f4": 2, "u2": 6, "f2": 12}


def write_mrc(
    path, values, cell, sampling, *, start=(0, 0, 0), axes=(1, 2, 3), origin=(0, 0, 0), group=1, stamp=True, kind="<f4"
):
    """`values`, `sampling` and `start` are along x, y and z; `axes` names those of the columns, rows and sections."""
    order, ends = np.subtract(axes, 1), kind[0]
    header = np.zeros(256, f"{ends}i4")
    header[:10] = *np.take(values.shape, order), MODES[kind[1:]], *np.take(start, order), *sampling
    header.view(f"{ends}f4")[10:16], header[16:19], header[22] = cell, axes, group
    header.view(f"{ends}f4")[49:52] = origin
    machine = {"<": b"DA\0\0", ">": b"\x11\x11\0\0"}[ends] if stamp else bytes(4)
    header[52:54] = np.frombuffer(b"MAP " + machine, header.dtype)
    path.write_bytes(header.tobytes() + values.transpose(order).astype(kind).tobytes("F"))
    return path


def patched(path, word, data, extended=b""):
    """With other bytes from a word of the header on, which count from 1, and with an extended header."""
    whole, first = path.read_bytes(), 4 * (word - 1)
    path.write_bytes(whole[:first] + data + whole[first + len(data) : 1024] + extended + whole[1024:])
    return path
