"""Which handles an object stands for, and the references that the garbage collector does not know of.

Only the frameworks' compiled getters are called, and none of them uses the device.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from typing import Any

from .classes import ask, bases_of, key_of, members_of, type_name
from .targets import Targets

AUTOGRAD = " -> autograd graph"

# By a package and the name of a base class: the attributes or methods that give a handle.
HANDLES = {
    ("torch", "StorageBase"): ("data_ptr",),
    ("torch", "_CudaStreamBase"): ("cuda_stream",),
    ("torch", "_CudaEventBase"): ("cuda_event",),
    ("torch", "Event"): ("event_id",),
    ("torch", "_CUDAGraph"): ("raw_cuda_graph_exec", "raw_cuda_graph"),
    ("cupy", "BaseMemory"): ("ptr",),
    ("cupy", "PooledMemory"): ("ptr",),
    ("cupy", "MemoryPointer"): ("ptr",),
    ("cupy", "PinnedMemoryPointer"): ("ptr",),
    ("cupy", "_BaseStream"): ("ptr",),
    ("cupy", "Event"): ("ptr",),
    ("cupy", "Graph"): ("graph", "graphExec"),
    ("_ctypes", "_SimpleCData"): ("value",),
}


class Contents:
    """What one object holds."""

    def __init__(self) -> None:
        self.addresses: list[object] = []
        self.used_bytes: int | None = None  # How much of its memory an array covers.
        self.whole: tuple[object, object] = (
            None,
            None,
        )  # The address and size of that memory, if it is on a device.
        self.references: list[tuple[str, object]] = []  # Each with its step in a path.


def read(base: type, name: str, value: object) -> Any:
    """Read an attribute, or call a method, as `base` defines it and whatever a subclass has made of it."""
    if name not in members_of(base):
        return ask(lambda: object.__getattribute__(value, "__dict__")[name])
    found = ask(lambda: members_of(base)[name].__get__(value))
    return (
        ask(found)
        if type_name(found) in ("builtin_function_or_method", "method", "nb_bound_method")
        else found
    )


def read_tensor(base: type, tensor: object, contents: Contents) -> None:
    if read(base, "is_sparse", tensor):
        contents.references += [("", read(base, part, tensor)) for part in ("_values", "_indices")]
    storage = read(base, "untyped_storage", tensor)
    contents.addresses.append(ask(lambda: storage.data_ptr()))
    if read(base, "is_cuda", tensor):
        contents.whole = contents.addresses[-1], ask(lambda: storage.nbytes())
    if storage is not None:
        contents.used_bytes = ask(lambda: read(base, "numel", tensor) * read(base, "element_size", tensor))
    contents.references.append(("", read(base, "_base", tensor)))
    contents.references.append((AUTOGRAD, read(base, "grad_fn", tensor)))
    contents.references.append(("._backward_hooks", read(base, "_backward_hooks", tensor)))
    # To ask any other tensor for its gradient gives a warning.
    if read(base, "is_leaf", tensor) or read(base, "retains_grad", tensor):
        contents.references.append((".grad", read(base, "grad", tensor)))


def refuse_python_code(frame: object, event: str, argument: object) -> None:
    if event == "call":
        raise RuntimeError


def unpack(node: object, raw_name: str) -> object:
    """In an older PyTorch a saved tensor has to be unpacked, which may run the program's hook."""
    sys.setprofile(refuse_python_code)
    try:
        return getattr(node, "saved_tensors" if raw_name == "_raw_saved_tensors" else raw_name[len("_raw") :])
    finally:
        sys.setprofile(None)


def read_autograd_node(saved_names: list[str], node: Any, contents: Contents) -> None:
    found = [function for function, _ in ask(getattr, node, "next_functions") or ()]
    if type_name(node) == "AccumulateGrad":
        found.append(node.variable)
    for name in saved_names:
        raw = ask(getattr, node, name)
        for saved in raw if type(raw) is tuple else () if raw is None else (raw,):
            found.append(
                ask(getattr, saved, "data") if hasattr(type(saved), "data") else ask(unpack, node, name)
            )
    contents.references += [(AUTOGRAD, each) for each in found]


def read_cupy_array(base: type, array: object, contents: Contents) -> None:
    contents.addresses.append(ask(lambda: read(base, "data", array).mem.ptr))
    contents.whole = contents.addresses[-1], ask(lambda: read(base, "data", array).mem.size)
    contents.used_bytes = read(base, "nbytes", array)


def read_jax_array(base: type, array: object, contents: Contents) -> None:
    """In the copy of the process, an array's address is the value of its block."""
    whole = read(base, "unsafe_buffer_pointer", array)
    shards = read(base, "_arrays", array) or () if whole is None else ()
    contents.addresses += [whole, *(read(base, "unsafe_buffer_pointer", shard) for shard in shards)]
    if read(base, "platform", array) != "cpu":
        layout = read(base, "aval", array)
        contents.whole = whole, ask(lambda: layout.size * layout.dtype.itemsize)


def read_numpy_array(base: type, array: object, contents: Contents) -> None:
    if read(base, "dtype", array).kind == "O":
        contents.references += [("[*]", entry) for entry in read(base, "flat", array)]


# An array's address comes from this getter of its base class.
ADDRESS_GETTERS = {"torch": "untyped_storage", "cupy": "data", "jaxlib": "unsafe_buffer_pointer"}
ARRAYS: dict[tuple[str, str], Callable[[type, object, Contents], None]] = {
    ("torch", "TensorBase"): read_tensor,
    ("torch", "_TensorBase"): read_tensor,
    ("cupy", "_ndarray_base"): read_cupy_array,
    ("jaxlib", "ArrayImpl"): read_jax_array,
    ("numpy", "ndarray"): read_numpy_array,
}


def readable_packages() -> set[str]:
    """Return the frameworks whose arrays are, in the version that is loaded, as this module expects them."""
    bases = [(key_of(base), base) for base in object.__subclasses__()]
    return {
        key[0] for key, base in bases if key in ARRAYS and ADDRESS_GETTERS.get(key[0]) in members_of(base)
    }


def readers_of(kind: type) -> Iterator[Callable[[Any, Contents], None]]:
    for base in bases_of(kind):
        key = key_of(base)
        if key in ARRAYS:
            yield ARRAYS[key].__get__(base)
        for name in HANDLES.get(key, ()):
            yield handle_reader(base, name)
        if key[0] == "cuda" and "getPtr" in members_of(base):
            yield handle_reader(base, "__int__")
        if "next_functions" in members_of(base) and key[0] in ("torch", "builtins"):
            yield read_autograd_node.__get__(
                [name for name in members_of(base) if name.startswith("_raw_saved_")]
            )


def handle_reader(base: type, name: str) -> Callable[[object, Contents], None]:
    def read_handle(value: object, contents: Contents) -> None:
        found = read(base, name, value)
        contents.addresses.append(ask(found) if name == "__int__" else found)

    return read_handle


class Inspector:
    """Looks into the objects whose types are known."""

    def __init__(self, targets: Targets) -> None:
        self.targets = targets
        self.readers: dict[int, list[Callable[[Any, Contents], None]]] = {}  # By the id of a type.
        self.known = {id(int)}
        # Subclasses of Tensor, and modes, would otherwise answer in its place.
        self.guard = ask(lambda: sys.modules["torch._C"].DisableTorchFunction())
        ask(lambda: self.guard.__enter__())

    def learn(self, kinds: dict[int, type]) -> None:
        for key in kinds.keys() - self.readers.keys():
            self.readers[key] = ask(list, readers_of(kinds[key])) or []
            if self.readers[key]:
                self.known.add(key)

    def inspect(self, value: object) -> tuple[list[tuple[int, bool]], list[tuple[str, object]]]:
        """Return the object's targets, each with whether it is a small view of that, and its references."""
        targets = self.targets
        if type(value) is int:
            # A number can be a handle, but keeps no tensor alive.
            target = targets.by_value.get(value)
            return [] if target is None or targets.pools[target] else [(target, False)], []
        contents = Contents()
        for reader in self.readers[id(type(value))]:
            ask(reader, value, contents)
        found = [targets.around(address) for address in contents.addresses if type(address) is int]
        address, size = contents.whole
        if targets.has_older and type(address) is int and type(size) is int and address and size:
            found = [each for each in found if each is not None] or [targets.adopt(address, size)]
        # Blocks are rounded up, small ones to 512 bytes and large ones by as much as 1 MiB.
        largest_whole = None if contents.used_bytes is None else max(4 * contents.used_bytes, 512)
        return (
            [
                (each, largest_whole is not None and targets.spans[each] > largest_whole)
                for each in found
                if each is not None
            ],
            [(step, child) for step, child in contents.references if child is not None],
        )
