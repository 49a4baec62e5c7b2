"""The IPython extension: it records the running kernel, names its cells, and shows reports inline."""

from __future__ import annotations

import html
import linecache
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

from IPython.core.error import UsageError
from IPython.display import display

import cudaledger
from cudaledger import _preload


def load(shell: Any) -> None:
    library = _preload.loaded() or _preload.of_wheel() or _preload.on_path()
    if library is None:
        raise UsageError(
            "cudaledger's library was not found. Install the wheel, or put cudaledger on the PATH."
        )
    if not cudaledger.active():
        try:
            _preload.start_recording(library)
        except OSError as error:
            raise UsageError(f"cudaledger cannot record this kernel: {error}") from None
    notebook = _Notebook(shell, library.parents[1] / "bin" / "cudaledger")
    shell.register_magic_function(notebook.magic, "line_cell", "cudaledger")
    print("cudaledger is recording. Begin a cell with %%cudaledger, or run %cudaledger for everything.")


class _Notebook:
    def __init__(self, shell: Any, analyzer: Path) -> None:
        self._shell = shell
        self._analyzer = analyzer
        self._cell_number = 0
        self._is_inside_magic = False
        # A kernel names a cell's file by a hash. The ledger does not have these files' numbers yet.
        self._untold: dict[str, int] = dict(getattr(shell.compile, "_filename_map", {}))
        self._name_file = shell.compile.cache
        shell.compile.cache = self._on_new_cell
        # Under LD_PRELOAD there is no ledger until a cell has used CUDA.
        shell.events.register("post_run_cell", lambda _result: self._describe_cells())

    def magic(self, line: str, cell: str | None = None) -> None:
        """Show what holds GPU memory and handles, and what leaks.

        %cudaledger [options]     covers all that was recorded
        %%cudaledger [options]    runs the cell, and covers what it made

        The options are those of `cudaledger report`, such as --all and --format html.
        """
        options = shlex.split(line)
        if cell is None:
            self._report(options)
            return
        checkpoint = f"cell In[{self._cell_number}]"
        cudaledger.checkpoint(checkpoint)
        self._is_inside_magic = True
        try:
            # The comment stands for the magic's own line, so that the others keep their numbers.
            succeeded = self._shell.run_cell(f"#\n{cell}").success
        finally:
            self._is_inside_magic = False
        self._report(["--since", checkpoint, *options])
        if not succeeded:
            raise UsageError("the cell failed; its traceback is above the report.")

    def _on_new_cell(self, code: str, number: int = 0, *more: Any, **named: Any) -> str:
        if not self._is_inside_magic:
            self._cell_number = number
        file = str(self._name_file(code, self._cell_number, *more, **named))
        self._untold[file] = self._cell_number
        self._describe_cells()
        return file

    def _describe_cells(self) -> None:
        calls = _preload.calls
        if calls is None or not calls.has("describe_cell"):
            return
        for file, number in list(self._untold.items()):
            text = f"{file}\n{number}\n{''.join(linecache.getlines(file))}"
            if not calls.describe_cell(text.encode(errors="backslashreplace")):
                return
            del self._untold[file]

    def _report(self, options: list[str]) -> None:
        self._describe_cells()
        command = [str(self._analyzer), "holders", str(os.getpid()), *options]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)
        sys.stderr.write(done.stderr)
        if done.stdout.startswith("<!DOCTYPE html>"):
            page = html.escape(done.stdout)
            frame = (
                f'<iframe sandbox="allow-scripts" style="width: 100%; height: 40em" srcdoc="{page}"></iframe>'
            )
            display({"text/html": frame, "text/plain": "Only a notebook can show an HTML report."}, raw=True)
        else:
            sys.stdout.write(done.stdout)
