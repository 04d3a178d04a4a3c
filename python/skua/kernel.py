"""<skua/load.h>"""

from __future__ import annotations

import os
from ctypes import byref, c_void_p
from dataclasses import dataclass
from typing import Any

from ._convert import communicator, text
from ._core import call, core


@dataclass(frozen=True)
class Kernel:
    """A compiled residual, which lasts until the process ends. Make one with compile() or load().

    Both are collective on `comm`, which is petsc4py's or mpi4py's. `name` is the first argument of the macro that defines the kernel.
    """

    name: str
    _address: c_void_p

    @classmethod
    def compile(cls, source: str, name: str, comm: Any = None) -> Kernel:
        """From the text of a residual file, which is compiled unless it is in the cache. A skua.Error has the compiler's message."""
        return cls._find("SkuaKernelCompile", text(source), name, comm)

    @classmethod
    def load(cls, file: str | os.PathLike[str], name: str, comm: Any = None) -> Kernel:
        """From a residual file, likewise, or from a library that skua-compile made."""
        return cls._find("SkuaKernelLoad", text(os.fsencode(file)), name, comm)

    @classmethod
    def _find(cls, function: str, origin: bytes, name: str, comm: Any) -> Kernel:
        address = c_void_p()
        call(function, communicator(comm), origin, text(name), byref(address))
        return cls(name, address)

    @property
    def nodes(self) -> int:
        """How many points its stencil has, or how many unknowns its element."""
        return int(core.SkuaKernelNodes_Private(self._address))


def address(kernel: Kernel) -> c_void_p:
    if not isinstance(kernel, Kernel):
        raise TypeError(f"expected a skua.Kernel, and got {type(kernel).__name__}")
    return kernel._address
