"""The one way kernels are compiled.

numba notices a change only in the kernel's own file, so a kernel lives with its helpers.
"""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

if numba.config.DISABLE_JIT:
    numba.config.DISABLE_JIT = False
    logging.getLogger("lagwise").warning(
        "NUMBA_DISABLE_JIT is ignored from here on: lagwise's loops use vector instructions, which "
        "exist only in compiled code. To debug a function of your own, call its `.py_func`."
    )

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Codes = NDArray[np.int8]

F = TypeVar("F", bound=Callable[..., Any])


def kernel_with(**options: Any) -> Callable[[F], F]:
    """Compile on first call, keep the machine code on disk, and run without the GIL."""
    settings = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True} | options

    def compiled(function: F) -> F:
        try:
            return cast(F, numba.njit(cache=True, **settings)(function))
        except RuntimeError:  # neither the install nor the home folder can be written
            return cast(F, numba.njit(**settings)(function))

    return compiled


def kernel(function: F) -> F:
    """`kernel_with` and no further options."""
    return kernel_with()(function)


def inner(function: F) -> F:
    """A kernel that allocates nothing, and so need not count references to the rows it takes."""
    return kernel_with(_nrt=False)(function)


def inlined(function: F) -> F:
    """An `inner` kernel that is too hot to be called, or whose arguments are too large to copy."""
    return kernel_with(_nrt=False, forceinline=True)(function)


class _Notice(event.Listener):  # type: ignore[misc]
    """Says, once, that a pause is the compiler's. The command line shows it."""

    said = False

    def on_start(self, happening: object) -> None:
        if not self.said:
            self.said = True
            logging.getLogger("lagwise").info("Compiling for this machine, on first use only...")

    def on_end(self, happening: object) -> None:
        pass


event.register("numba:compile", _Notice())
