"""Opens the core that suits petsc4py's PETSc, and calls its functions."""

from __future__ import annotations

import ctypes
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path

from petsc4py import PETSc


class Error(PETSc.Error):  # type: ignore[misc]
    """An error from one of Skua's functions. `ierr` is PETSc's code, and the text names the cause."""

    __module__ = "skua"

    def __init__(self, ierr: int, message: str) -> None:
        super().__init__(ierr)
        self.message = message

    def __str__(self) -> str:
        return self.message


def _open_core() -> ctypes.PyDLL:
    """The functions of the core, and of its PETSc. They keep the interpreter's lock, as petsc4py's do."""
    if isinstance(PETSc.ScalarType(), complex):
        raise ImportError("Skua's residuals and sparse grids need a PETSc with real scalars. skua-run serves this one without the module")
    path = Path(__file__).resolve().parents[3] / "libskua.so"
    if not path.is_file():
        raise ImportError(f"there is no {path}. Put the folder that `skua-compile --python` prints on PYTHONPATH, or link to the module")
    message = ctypes.create_string_buffer(16384)
    open_core = ctypes.PyDLL(str(path)).SkuaOpenCore_Private
    open_core.restype = c_void_p
    handle = open_core(ctypes.PyDLL(PETSc.__file__).PetscInitialize, message, c_size_t(len(message) - 1))
    if not handle:
        raise ImportError(message.value.decode(errors="replace").strip())
    return ctypes.PyDLL("skua", handle=handle)


core = _open_core()
_causes: list[str] = []


def _note_error(_comm: int, _line: int, _function: bytes, _file: bytes, code: int, kind: int, message: bytes | None, _context: int) -> int:
    """PETSc's error handler during a call. petsc4py's would lose a compiler's message that quotes a line which is not UTF-8."""
    if kind == 0 and message:  # PETSC_ERROR_INITIAL
        _causes.append(message.decode(errors="replace"))
    return code


_handler = ctypes.PYFUNCTYPE(c_int, c_void_p, c_int, c_char_p, c_char_p, c_int, c_int, c_char_p, c_void_p)(_note_error)


def call(function: str, *arguments: object) -> None:
    """Calls a function that returns a PetscErrorCode. Each argument is a ctypes value, bytes, or None for NULL."""
    if not PETSc.Sys.isInitialized() or PETSc.Sys.isFinalized():
        raise RuntimeError(f"{function} needs a PETSc that has started, and not yet ended")
    _causes.clear()
    core.PetscPushErrorHandler(_handler, None)
    try:
        code = getattr(core, function)(*arguments)
    finally:
        core.PetscPopErrorHandler()
    if code:
        raise Error(code, _causes[-1] if _causes else f"{function} failed with PETSc's error {code}")


call("SkuaInitializePackage")
