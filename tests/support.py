import importlib
import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest


def require(module):
    """A heavy optional package. CI installs them all for one run, in which none may be missing."""
    if os.environ.get("GLCUDA_REQUIRE_EXTRAS"):
        return importlib.import_module(module)
    return pytest.importorskip(module)


def noise(shape, dtype, seed=0):
    """Values over the type's whole range; floats are finite, since OpenGL may rewrite a NaN."""
    rng = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return (rng.standard_normal(shape) * 100).astype(dtype)
    limits = np.iinfo(dtype)
    return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def run_program(source, **environment):
    """For what needs a process of its own: another context, a closed one, a poisoned GPU."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(source)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done
