"""Device arrays, which come and go by DLPack with no copy."""

from __future__ import annotations

import ctypes
import sys
from ctypes import byref, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p, py_object
from typing import Any

import numpy as np
from petsc4py import PETSc

from ._core import call, core

_CPU, _FLOAT = 1, 2  # DLPack's numbers for that device, and for that kind of entry


class _Tensor(ctypes.Structure):
    """DLPack's DLTensor, with which its capsule begins."""

    _fields_ = (
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", ctypes.POINTER(c_int64)),
        ("strides", ctypes.POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


def _tensor_of(capsule: object) -> _Tensor:
    address = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
    return _Tensor.from_address(address(capsule, b"dltensor"))


def _device() -> tuple[int, int]:
    device = (c_int32 * 2)()
    call("SkuaGetDLPackDevice_Private", device)
    return device[0], device[1]


def is_device_array(value: Any) -> bool:
    """Under a CPU back end the host is the device, so this is any array that has DLPack and is not NumPy's."""
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack__"):
        return False
    theirs, ours = tuple(map(int, value.__dlpack_device__())), _device()
    if theirs[0] != _CPU and theirs != ours:
        raise ValueError(f"the array is on the DLPack device {theirs}, and Skua works on {ours}")
    return theirs == ours


def on_host(value: Any) -> Any:
    """Something that NumPy can read, for a value that is no device array."""
    return np.from_dlpack(value) if hasattr(value, "__dlpack__") and not hasattr(value, "__array__") else value


class Borrowed:
    """Another library's device array, for work on Skua's stream. The address is valid as long as this object."""

    def __init__(self, value: Any) -> None:
        stream = c_void_p()
        call("SkuaGetStream", byref(stream))
        self._capsule = value.__dlpack__(stream=stream.value)
        tensor, wanted = _tensor_of(self._capsule), np.dtype(PETSc.ScalarType)
        if (tensor.code, tensor.bits, tensor.lanes) != (_FLOAT, 8 * wanted.itemsize, 1):
            raise TypeError(f"a device array is not converted, so its entries must be {wanted}")
        self.shape: tuple[int, ...] = tuple(tensor.shape[: tensor.ndim])
        self.size = int(np.prod(self.shape))
        for axis, length in enumerate(self.shape if tensor.strides and self.size else ()):
            if length > 1 and tensor.strides[axis] != np.prod(self.shape[axis + 1 :]):
                raise ValueError("a device array is not copied, so it must be contiguous, row after row")
        self.address = c_void_p((tensor.data or 0) + tensor.byte_offset)


class _Owner:
    """Device memory that poses as an array for NumPy."""

    def __init__(self, address: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.__array_interface__ = {"version": 3, "shape": shape, "typestr": dtype.str, "data": (address, False)}
        self._free, self._address = core.SkuaFreeArray_Private, c_void_p(address)

    def __del__(self) -> None:
        if not sys.is_finalizing():  # the device's driver may be gone by then
            self._free(self._address)


class DeviceArray:
    """A finished result in device memory, for from_dlpack() of CuPy, PyTorch or JAX. It is freed when it and their arrays are all gone."""

    def __init__(self, address: int, shape: tuple[int, ...]) -> None:
        self.shape, self.dtype, self._device = shape, np.dtype(PETSc.ScalarType), _device()
        # NumPy makes the capsules and counts their references. It never reads this array.
        self._stand_in = np.asarray(_Owner(address, shape, self.dtype))

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._device

    def __dlpack__(self, *, stream: Any = None, max_version: Any = None, dl_device: Any = None, copy: bool | None = None) -> Any:
        if copy or (dl_device is not None and tuple(dl_device) != self._device):
            raise BufferError("Skua shares this array only where it is")
        capsule = self._stand_in.__dlpack__()
        _tensor_of(capsule).device[:] = self._device
        return capsule
