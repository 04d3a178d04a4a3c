"""Every public function for residuals has a binding in Python and in Fortran."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HEADERS = ["load.h", "jacobian.h"]

NOT_IN_PYTHON = {"SkuaResidualDestroy": "Residual.destroy() has petsc4py destroy the PetscObject, which calls it"}
NOT_IN_FORTRAN: dict[str, str] = {}


def public_functions() -> set[str]:
    text = "".join((ROOT / "include/skua" / header).read_text() for header in HEADERS)
    names = set(re.findall(r"SKUA_EXTERN_REAL\s+\w+\s+(Skua\w+)\(", text))
    assert names
    return names


class Bindings(unittest.TestCase):
    def test_python_calls_each(self) -> None:
        text = "".join(file.read_text() for file in (ROOT / "python/skua").glob("*.py"))
        self.assertEqual(public_functions() - set(re.findall(r'"(Skua\w+)"', text)), set(NOT_IN_PYTHON))

    def test_fortran_binds_and_exports_each(self) -> None:
        text = (ROOT / "fortran/skua.F90").read_text()
        bound, defined = (set(re.findall(pattern, text)) for pattern in (r"name='(\w+)'", r"(?m)^  subroutine (\w+)"))
        exported = set(re.findall(r"\w+", " ".join(re.findall(r"(?m)^  public :: (.*)", text))))
        self.assertEqual(public_functions() - (bound & defined & exported), set(NOT_IN_FORTRAN))


if __name__ == "__main__":
    unittest.main()
