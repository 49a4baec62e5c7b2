"""Runs the other modules without the import system, which would open files and run the program's hooks."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def run(loaded: "dict[str, Any]", sources: str, table: bytes, has_older: bool) -> bytes:
    """`loaded` is sys.modules. `sources` has each module's name and text, each ended by a form feed."""
    module_type = type(loaded["sys"])
    fields = sources.split("\f")
    texts = {fields[at]: fields[at + 1] for at in range(0, len(fields) - 1, 2)}
    modules: dict[str, Any] = {"sys": loaded["sys"]}

    def load(name: str, *_: object) -> "Any":
        if name in modules:
            return modules[name]
        module = modules[name] = module_type(name)
        if name in texts:
            vars(module)["__builtins__"] = dict(vars(loaded["builtins"]), __import__=load)
            exec(compile(texts[name], f"<cudaledger {name}>", "exec"), vars(module))
        elif name in ("gc", "itertools"):
            vars(module)["name"] = name
            modules[name] = loaded.get(name) or loaded["_imp"].create_builtin(module)
            loaded["_imp"].exec_builtin(modules[name])
        else:
            # Only annotations use the others, and those are never evaluated.
            vars(module)["__getattr__"] = lambda _: None
        return modules[name]

    try:
        load("gc").disable()
        load("gc").unfreeze()
        return bytes(load("main").search(load("gc").get_objects(), table, has_older))
    except BaseException as error:
        return f"the search failed with {type(error).__name__}\0".encode()
