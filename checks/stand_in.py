"""A stand-in for Apple's MPS. It computes on the CPU, and raises where that device would."""

# ruff: noqa: SLF001 (torch has no public way to wrap a tensor)

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache
from importlib.resources import files
from typing import Any
from unittest import mock

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

# Every build of torch has this device. Its own tensors hold no values, so ours carry them.
DEVICE = torch.device("meta")
_TAKE_CPU_TENSORS = {
    "copy_",
    "index",
    "index_put",
    "index_put_",
    "_index_put_impl_",
    "_has_compatible_shallow_copy_type",
}


@cache
def without_mps_kernel() -> set[str]:
    "The operators for which torch's own table lists a kernel for CUDA, and in no form one for MPS."
    table = (files("torchgen") / "packaged/ATen/native/native_functions.yaml").read_text()
    kernels: dict[str, set[str]] = {}
    for entry in table.split("\n- func: ")[1:]:
        name = re.split(r"[.(]", entry)[0].rstrip("_")
        kernels.setdefault(name, set()).update(
            re.findall(r"\b(CUDA|MPS|CompositeExplicitAutograd)\b[\w, ]*:", entry)
        )
        kernels[name].update(re.findall(r"\b(MPS)\b[\w, ]*:", entry.replace("CUDA", "")))
    return {name for name, found in kernels.items() if found == {"CUDA"}}


class OnDevice(Tensor):
    values_: Tensor
    __torch_function__ = torch._C._disabled_torch_function_impl  # type: ignore[assignment]
    is_mps, is_meta = True, False

    @staticmethod
    def __new__(cls, values: Tensor) -> "OnDevice":
        if values.dtype in (torch.float64, torch.complex128):
            raise TypeError("MPS has no float64.")
        tensor = Tensor._make_wrapper_subclass(
            cls, values.shape, values.stride(), values.storage_offset(), dtype=values.dtype, device=DEVICE
        )
        tensor.values_ = values
        return tensor

    def tolist(self) -> Any:
        return self.values_.tolist()

    @classmethod
    def __torch_dispatch__(cls, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return _run(operator, args, kwargs or {})


def _check(operator: Any, args: Any, given: list[Any]) -> None:
    name = operator.overloadpacket.__name__
    if name.rstrip("_") in without_mps_kernel():
        raise NotImplementedError(f"MPS has no {name}.")
    if name == "grid_sampler_2d" and args[3] == 1:
        raise RuntimeError("MPS has no border padding in the older releases of torch that devae allows.")
    if any(isinstance(each, torch.Generator) for each in given):
        raise RuntimeError(f"{name} draws on the device from a generator of the CPU.")
    is_mixed = any(isinstance(x, Tensor) and not isinstance(x, OnDevice) and x.ndim for x in given)
    if is_mixed and name not in _TAKE_CPU_TENSORS and name != "_to_copy":
        raise RuntimeError(f"{name} has tensors on two devices.")


def _run(operator: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    given, target = tree_leaves((args, kwargs)), kwargs.get("device")
    if target != DEVICE and not any(isinstance(each, OnDevice) for each in given):
        return operator(*args, **kwargs)
    _check(operator, args, given)
    plain, named = tree_map_only(OnDevice, lambda tensor: tensor.values_, (args, kwargs))
    result = operator(*plain, **named | ({"device": torch.device("cpu")} if target == DEVICE else {}))
    if target not in (None, DEVICE) or result is None:
        return result
    if operator._schema.is_mutable and not isinstance(kwargs.get("out", args[0]), OnDevice):
        return result
    return return_and_correct_aliasing(operator, args, kwargs, tree_map_only(Tensor, OnDevice, result))


class _Operators(TorchDispatchMode):
    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return _run(operator, args, kwargs or {})


def _as_index(part: Any) -> Any:
    return (
        torch.from_numpy(np.array(part, None if len(part) else int))
        if isinstance(part, list | np.ndarray)
        else part
    )


class _FromPython(TorchFunctionMode):
    "torch turns Python's numbers into tensors without an operator, and on this device would drop them."

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, is_there = kwargs or {}, bool(args) and isinstance(args[0], OnDevice)
        if function in (torch.tensor, torch.as_tensor) and kwargs.get("device") == DEVICE:
            return function(*args, **kwargs | {"device": None}).to(DEVICE)
        if is_there and function is Tensor.new_tensor:
            return torch.tensor(args[1], **{"dtype": args[0].dtype} | kwargs).to(DEVICE)
        if is_there and function in (Tensor.__getitem__, Tensor.__setitem__):
            tensor, index, *values = args
            index = tuple(map(_as_index, index if isinstance(index, tuple) else (index,)))
            args = (
                tensor,
                index,
                *(torch.as_tensor(x, dtype=tensor.dtype) if np.isscalar(x) else x for x in values),
            )
        return function(*args, **kwargs)


@contextmanager
def stand_in() -> Iterator[None]:
    "A block in which every run is on the stand-in."
    autocast, fork_rng = torch.autocast, torch.random.fork_rng
    replaced = {
        "devae.training.devices.devices_called": lambda name: [
            torch.device("cpu") if name == "cpu" else DEVICE
        ],
        "torch.autocast": lambda kind, *a, **k: nullcontext() if kind == "meta" else autocast(kind, *a, **k),
        "torch.random.fork_rng": lambda **_: fork_rng(devices=[]),
    }
    with ExitStack() as held, _FromPython(), _Operators():
        for name, function in replaced.items():
            held.enter_context(mock.patch(name, function))
        yield
