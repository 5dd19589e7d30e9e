"""Random arrays in every layout, and the library that the tests hand them to keyfold in.

KEYFOLD_ARRAYS  numpy (default), cupy, or a device of torch such as torch:cuda
"""
import importlib
import os
import zlib

import numpy as np

from harness import ROUNDS, SEED

NAME, _, DEVICE = os.environ.get("KEYFOLD_ARRAYS", "numpy").partition(":")
MODULE = importlib.import_module(NAME)


def seeds(test, count):
    for number in range(count * ROUNDS):
        yield number, np.random.default_rng([SEED, zlib.crc32(test.id().encode()), number])


def lent(array):
    return MODULE.tensor(array, device=DEVICE or "cpu") if NAME == "torch" else MODULE.array(array)


def fetched(result):
    """It must be of the library that was lent."""
    assert isinstance(result, MODULE.Tensor if NAME == "torch" else MODULE.ndarray), type(result)
    return result.cpu().numpy() if NAME == "torch" else result.get() if NAME == "cupy" else result


def scattered(random, array):
    """The same items, with their axes in any order, with gaps, and where that can be, backwards."""
    order = random.permutation(array.ndim)
    steps = random.choice([1, 1, 2] if NAME == "torch" else [1, 1, 2, -1, -3], array.ndim)
    room = np.zeros(np.take(array.shape, order) * abs(steps), array.dtype)
    cut = tuple(slice(None, None, int(step)) for step in steps)
    room[cut] = array.transpose(order)
    back = np.argsort(order).tolist()
    view = lent(room)[cut]
    view = view.permute(back) if NAME == "torch" else view.transpose(back)
    if NAME == "numpy":
        view.flags.writeable = False
    return view
