"""Has Numba write line tables for what it compiles while native frames are on.

Numba's own debug mode also turns inlining off and bounds checks on. This adds metadata alone.
"""

from __future__ import annotations

import functools
import os
import sys
from typing import Any

from ._native import has_native_frames


class _Metadata:
    """The debug metadata of one module."""

    def __init__(self, module: Any) -> None:
        self._module = module
        self._unit: Any = None

    def _add(self, kind: str, *, is_distinct: bool = False, **fields: object) -> Any:
        return self._module.add_debug_info(kind, fields, is_distinct=is_distinct)

    def _add_unit(self, file: Any) -> None:
        from llvmlite.ir import DIToken, IntType

        self._unit = self._add(
            "DICompileUnit",
            is_distinct=True,
            language=DIToken("DW_LANG_Python"),
            file=file,
            isOptimized=True,
            emissionKind=DIToken("FullDebug"),
        )
        self._module.add_named_metadata("llvm.dbg.cu", self._unit)
        number = IntType(32)
        for name, value in ("Dwarf Version", 4), ("Debug Info Version", 3):
            self._module.add_named_metadata("llvm.module.flags", [number(2), name, number(value)])

    def add_scope(self, function: Any, name: str, path: str, line: int) -> Any:
        path = os.fsencode(path).decode("utf-8", "replace")  # LLVM takes no other text.
        file = self._add("DIFile", filename=path, directory="")
        if not self._unit:
            self._add_unit(file)
        scope = self._add(
            "DISubprogram",
            is_distinct=True,
            name=name,
            linkageName=function.name,  # A generator is several functions.
            scope=file,
            file=file,
            line=line,
            scopeLine=line,
            type=self._add("DISubroutineType", types=self._module.add_metadata([])),
            isDefinition=True,
            isOptimized=True,
            unit=self._unit,
        )
        function.set_metadata("dbg", scope)
        function.attributes.add("uwtable")
        return scope

    def add_location(self, scope: Any, line: int) -> Any:
        return self._add("DILocation", line=line, scope=scope)


class _Lines:
    """Stands in for the debug builder of one function that is being lowered."""

    # A parallel loop's body is compiled in the middle of the function that it came from.
    enclosing: tuple[str, str, int] | None = None

    def __init__(self, lowering: Any, identity: tuple[str, str, int]) -> None:
        self._lowering = lowering
        self._metadata = _Metadata(lowering.module)
        self._name, self._file, self._first_line = identity
        self._outer = _Lines.enclosing
        self._scope: Any = None
        self._function: Any = None

    def mark_subprogram(self, function: Any, **_details: object) -> None:
        self._scope = self._metadata.add_scope(function, self._name, self._file, self._first_line)
        self._function = function
        self.mark_location(self._lowering.builder, self._first_line)
        _Lines.enclosing = self._name, self._file, self._first_line

    def mark_location(self, builder: Any, line: int | None) -> None:
        if builder.function is not self._function:
            return
        # What Numba itself has inlined or made up belongs to the last line of this file.
        file = getattr(self._lowering.loc, "filename", None)
        is_known = line is not None and line > 0 and _absolute(file or "") == self._file
        if is_known or builder.debug_metadata is None:
            builder.debug_metadata = self._metadata.add_location(
                self._scope, line if line and is_known else self._first_line
            )

    def mark_variable(self, *_arguments: object, **_details: object) -> None:
        pass

    def finalize(self) -> None:
        _Lines.enclosing = self._outer


@functools.lru_cache(maxsize=256)
def _absolute(file: str) -> str:
    return file if file.startswith("<") else os.path.abspath(file)


def _identify(lowering: Any) -> tuple[str, str, int] | None:
    """Give None for Numba's own routines, so that their time goes to the lines that call them."""
    description, place = lowering.fndesc, lowering.func_ir.loc
    if description.qualname.startswith("__numba_parfor_gufunc"):
        return _Lines.enclosing
    file = _absolute(place.filename)
    if file == "<string>" and description.qualname.startswith("__numba"):
        return None
    if file.startswith(os.path.dirname(sys.modules["numba"].__file__ or "") + os.sep):
        return None
    return f"{description.modname}.{description.qualname}", file, place.line


def _scope_loops(library: type[Any]) -> None:
    """Numba wraps a loop around a ufunc or a parallel body, which LLVM may then inline there.

    What is inlined keeps its lines only in a function that has a scope, if only a nameless one.
    """
    add_module = library.add_ir_module

    @functools.wraps(add_module)
    def add_with_scopes(self: Any, module: Any) -> object:
        metadata = _Metadata(module)
        for function in module.functions if has_native_frames() else ():
            is_loop = function.name.startswith(("__ufunc__.", "__gufunc__.")) and function.blocks
            if is_loop and "dbg" not in function.metadata:
                nowhere = metadata.add_location(metadata.add_scope(function, "", "<loop>", 0), 0)
                for block in function.blocks:
                    for instruction in block.instructions:
                        instruction.set_metadata("dbg", nowhere)
        return add_module(self, module)

    library.add_ir_module = add_with_scopes


def _bypass(cache_file: type[Any], name: str) -> None:
    """Cached code has no lines, and code with lines must not replace it."""
    original = getattr(cache_file, name)

    @functools.wraps(original)
    def unless_native(self: Any, *arguments: object) -> object:
        return None if has_native_frames() else original(self, *arguments)

    setattr(cache_file, name, unless_native)


@functools.cache
def patch() -> None:
    """Call once Numba is imported. The patches stay, and do nothing without native frames."""
    try:
        lowering = sys.modules["numba.core.lowering"].BaseLower
        cache_file = sys.modules["numba.core.caching"].IndexDataCacheFile
        for name in "load", "save":
            _bypass(cache_file, name)
        _scope_loops(sys.modules["numba.core.codegen"].CPUCodeLibrary)
    except (KeyError, AttributeError) as error:
        print(f"inprof: this Numba is not known, so it has no lines: {error!r}", file=sys.stderr)
        return
    begin = lowering.__init__

    @functools.wraps(begin)
    def begin_with_lines(self: Any, *arguments: object, **keywords: object) -> None:
        begin(self, *arguments, **keywords)
        is_for_cpu = type(self.context).__module__ == "numba.core.cpu"
        has_own = self.context.enable_debuginfo
        if has_native_frames() and is_for_cpu and not has_own and (identity := _identify(self)):
            self.debuginfo = _Lines(self, identity)

    lowering.__init__ = begin_with_lines
