"""`%%inprof`, and how a profile shows itself in a notebook."""

from __future__ import annotations

import argparse
import ast
import html
import os
import shlex
import tempfile
import warnings
from pathlib import Path
from typing import Any, NoReturn

from ._profile import Profile, shown_file
from ._sampling import run

# A cell is short, and its author is waiting.
_RATE = 1000
# No stack is so deep, but a depth also drops the kernel's frames above the cell.
_ANY_DEPTH = 1 << 20


def page_of(profile: Profile) -> str:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "profile.html")
        profile.save(path)
        page = path.read_text(encoding="utf-8")
    return (
        f'<iframe title="inprof" sandbox="allow-scripts" srcdoc="{html.escape(page)}"'
        ' style="width:100%;height:600px;border:1px solid #8884"></iframe>'
    )


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        from IPython.core.error import UsageError

        raise UsageError(f"{message}\n{self.format_usage()}")


def _parse(line: str) -> dict[str, Any]:
    parser = _Parser("%%inprof", add_help=False, allow_abbrev=False)
    parser.add_argument("-n", "--name")
    parser.add_argument("-o", "--output")
    parser.add_argument("-r", "--rate", default=os.environ.get("INPROF_RATE") or _RATE)
    for flag in "--mode", "--tags", "--max-depth", "--timer":
        parser.add_argument(flag)
    parser.add_argument("--native", action="store_const", const="true")
    return vars(parser.parse_args(shlex.split(line)))


def _compile(shell: Any, line: str, cell: str) -> list[Any]:
    """Give the cell's statements and its last expression, at the lines that its editor shows."""
    skipped = cell[: len(cell) - len(cell.lstrip())].count("\n")
    source = f"# %%inprof {line}".rstrip() + "\n" * (1 + skipped) + shell.transform_cell(cell)
    file = shell.compile.cache(source, shell.execution_count)
    tree = shell.compile.ast_parse(source, filename=file)
    last = ast.Expression(ast.copy_location(ast.Constant(None), ast.parse("0").body[0]))
    if tree.body and isinstance(tree.body[-1], ast.Expr) and not cell.rstrip().endswith(";"):
        last = ast.Expression(tree.body.pop().value)
    return [shell.compile(tree, file, "exec"), shell.compile(last, file, "eval")]


def _annotate_cells(profile: Profile, cell_file: str) -> str:
    header = profile.annotate(limit=1).partition("\n\n")[0]
    # The cells' files lie in one directory, or else have names such as <ipython-input-3>.
    with warnings.catch_warnings(record=True) as unmatched:
        warnings.simplefilter("always")
        own = profile.filter(only=os.path.dirname(shown_file(cell_file)) or "__main__")
    if unmatched:
        return f"{header}\n\nThe cell used too little CPU time to be sampled.\n"
    return header + "".join(own.annotate().partition("\n\n")[1:])


def _show(profile: Profile, cell_file: str) -> None:
    from IPython.display import display

    text = _annotate_cells(profile, cell_file)
    listing = f'<pre style="max-height:30em;overflow:auto">{html.escape(text)}</pre>'
    page = page_of(profile) if profile.stats["samples"] else ""
    display({"text/plain": text, "text/html": listing + page}, raw=True)


def register(shell: Any) -> None:
    def inprof(line: str, cell: str) -> object:
        """Profile the cell, and show its annotated source and a flame graph.

        %%inprof [--rate HZ] [--output FILE] [--name VARIABLE]

        --name keeps the Profile in that variable.
        """
        options = _parse(line)
        name = options.pop("name")
        statements, last = _compile(shell, line, cell)
        sampling = run(**options)
        whole = sampling.__enter__()
        try:
            exec(statements, shell.user_global_ns, shell.user_ns)
            return eval(last, shell.user_global_ns, shell.user_ns)
        finally:  # An interrupted cell is the one that most needs explaining.
            sampling.__exit__()
            profile = whole.filter(depth=_ANY_DEPTH)
            if name:
                shell.user_ns[name] = profile
            _show(profile, statements.co_filename)

    shell.register_magic_function(inprof, "cell")
