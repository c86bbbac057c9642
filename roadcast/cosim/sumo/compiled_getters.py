"""Calls what libsumo's getters call, from a kernel. Through Python, reading the poses adds a sixth to SUMO's step.

This relies on how one build of SUMO is laid out, so it is used with that build alone. It keeps no pointer from one
call to the next. A test holds it to the public getters, and fails when the pinned version moves on.
"""

import ctypes
import platform
from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import binding
from numba import types
from numpy.typing import NDArray

from roadcast.base.arrays import Floats, kernel

_BUILD = ("SUMO 1.28.0", "Linux", "x86_64")
_VEHICLE_CONTROL_AT = 0x60
"""Where `MSNet` keeps its vehicles. `libsumo::Helper::getVehicle` shows it when disassembled."""
_STRING = "RKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
_pointer, _real = types.uintp, types.float64
_function: Any = types.ExternalFunction

_find = _function(f"_ZNK16MSVehicleControl10getVehicleE{_STRING}", _pointer(_pointer, _pointer))
_is_visible = _function("_ZN7libsumo7Vehicle9isVisibleEPK11SUMOVehicle", types.uint8(_pointer))
_position = _function("_ZNK9MSVehicle11getPositionEd", _pointer(_pointer, _pointer, _real))
_speed = _function("_ZNK9MSVehicle8getSpeedEv", _real(_pointer))
_angle = _function("_ZNK9MSVehicle8getAngleEv", _real(_pointer))
_compass = _function("_ZN10GeomHelper10naviDegreeEd", _real(_real))
_NET = "_ZN5MSNet11getInstanceEv"


@kernel
def _read(control: int, names: NDArray[np.uint8], poses: Floats) -> None:
    """Each name ends with a zero byte. The row of a vehicle that is not on the road is left as it is."""
    string, vehicles, start, count = np.zeros(4, np.uintp), np.empty(len(poses), np.uintp), 0, 0
    for end in range(len(names)):
        if not names[end]:
            string[0], string[1] = names[start:].ctypes.data, end - start  # all of a `std::string` that is read
            vehicles[count] = _find(control, string.ctypes.data)
            start, count = end + 1, count + 1
    for i, vehicle in enumerate(vehicles):
        if vehicle and _is_visible(vehicle):
            _position(poses[i].ctypes.data, vehicle, 0.0)  # x, y and z
            poses[i, 2], poses[i, 3] = _compass(_angle(vehicle)), _speed(vehicle)


class CompiledGetters:
    def __init__(self, library: ctypes.CDLL) -> None:
        for function in (_find, _is_visible, _position, _speed, _angle, _compass):
            binding.add_symbol(function.symbol, ctypes.cast(library[function.symbol], ctypes.c_void_p).value)
        self._net = ctypes.CFUNCTYPE(ctypes.c_size_t)((_NET, library))

    def fill(self, names: Sequence[str], poses: Floats) -> None:
        control = ctypes.c_size_t.from_address(self._net() + _VEHICLE_CONTROL_AT).value
        _read(control, np.frombuffer("\0".join([*names, ""]).encode(), np.uint8), poses)


def compiled_getters(libsumo: Any) -> CompiledGetters | None:
    if (libsumo.getVersion()[1], platform.system(), platform.machine()) != _BUILD:
        return None
    try:
        return CompiledGetters(ctypes.CDLL(libsumo._libsumo.__file__))
    except AttributeError:  # another compiler has left a function out
        return None
