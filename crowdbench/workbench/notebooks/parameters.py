"""The parameters that a notebook declares, and the injection of their values.

papermill appends a cell of overrides, so a value derived inside the parameters cell would keep its
default. Here each override directly follows the statement that declares the parameter.
"""

import ast
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode

from crowdbench.core.errors import InputError, make_unknown_name_error
from crowdbench.workbench.notebooks.parameter_types import TypeResolver


class Declaration(NamedTuple):
    """An assignment to one name at the top level of a parameters cell."""

    name: str
    annotation: ast.expr | None
    default: ast.expr | None
    statement: ast.stmt


def read_parameter_types(notebook: NotebookNode) -> dict[str, Any]:
    """Return the type of each name that a cell of `notebook` tagged ``parameters`` assigns."""
    statements: list[ast.stmt] = []
    declarations: list[Declaration] = []
    for cell in notebook.cells:
        if cell.cell_type == "code":
            _, code = _translate_magics(cell.source)
            with suppress(SyntaxError):  # the kernel reports it
                statements += ast.parse(code).body
            if _has_tag(cell, "parameters"):
                declarations += _iterate_declarations(code)

    resolver = TypeResolver(statements)
    parameter_types: dict[str, Any] = {}
    for name, annotation, default, _statement in declarations:
        parameter_types.setdefault(name, resolver.resolve(annotation, default))
    return parameter_types


def build_parameter_sources(notebook: NotebookNode, values: Mapping[str, Any]) -> dict[int, str]:
    """Return the source code that sets `values` in `notebook`, by index of the cell to replace."""
    if not values:
        return {}
    parameter_types = read_parameter_types(notebook)
    for name in values:
        if name not in parameter_types:
            raise make_unknown_name_error("parameter", name, parameter_types)

    sources = {}
    for index, cell in enumerate(notebook.cells):
        if cell.cell_type == "code" and _has_tag(cell, "parameters"):
            sources[index] = _insert_overrides(cell.source, values)
        elif _has_tag(cell, "injected-parameters"):  # from an earlier run of papermill
            sources[index] = ""
    return sources


def format_value(value: Any) -> str:
    """Return a Python expression that evaluates to `value` without any import in scope."""
    match value:
        case np.generic() | np.ndarray():
            return format_value(value.tolist())
        case PurePath():
            return f"__import__('pathlib').Path({str(value)!r})"
        case float() if not math.isfinite(value):
            return f"float('{value}')"
        case None | bool() | int() | float() | complex() | str() | bytes():
            return repr(value)
        case list():
            return f"[{', '.join(map(format_value, value))}]"
        case tuple() | set() | frozenset():
            return f"{type(value).__name__}({format_value(list(value))})"
        case Mapping():
            items = (f"{format_value(key)}: {format_value(item)}" for key, item in value.items())
            return f"{{{', '.join(items)}}}"
    raise InputError(f"A notebook parameter must be plain data or a path, got {value!r}.")


def _has_tag(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def _translate_magics(source: str) -> tuple[str, str]:
    """Split `source` into its ``%%`` line, if any, and the remainder as plain Python."""
    cell_magic = ""
    if source.lstrip().startswith("%%"):
        first_line, _, source = source.lstrip().partition("\n")
        cell_magic = f"{first_line}\n"
    with suppress(SyntaxError):
        source = TransformerManager().transform_cell(source)
    return cell_magic, source


def _iterate_declarations(code: str) -> Iterator[Declaration]:
    try:
        statements = ast.parse(code).body
    except SyntaxError as error:
        raise InputError(
            f"The parameters cell has a syntax error in line {error.lineno}: {error.msg}."
        ) from None
    for statement in statements:
        if isinstance(statement, ast.AnnAssign):
            targets: list[ast.expr] = [statement.target]
            annotation = statement.annotation
        elif isinstance(statement, ast.Assign):
            targets = statement.targets
            annotation = None
        else:
            continue
        for target in targets:
            for name, default in _unpack_target(target, statement.value):
                if not _is_name_used(name, default):  # `path = Path(path)` converts a parameter
                    yield Declaration(name, annotation, default, statement)


def _unpack_target(
    target: ast.expr, value: ast.expr | None
) -> Iterator[tuple[str, ast.expr | None]]:
    """Yield each name in `target` with its part of `value`, as in ``width, height = 4, 3``."""
    if isinstance(target, ast.Name):
        yield target.id, value
    elif isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
        for item_target, item_value in zip(target.elts, value.elts, strict=False):
            yield from _unpack_target(item_target, item_value)


def _is_name_used(name: str, expression: ast.expr | None) -> bool:
    if expression is None:
        return False
    return any(isinstance(node, ast.Name) and node.id == name for node in ast.walk(expression))


def _insert_overrides(source: str, values: Mapping[str, Any]) -> str:
    """Append ``; name = value`` to each statement of `source` that declares one of `values`."""
    cell_magic, code = _translate_magics(source)
    lines = code.encode().splitlines(keepends=True)  # column offsets count UTF-8 bytes
    # Inserting from the end keeps the earlier offsets valid.
    for name, _, _, statement in reversed(list(_iterate_declarations(code))):
        if name in values:
            override = f"; {name} = {format_value(values[name])}".encode()
            line_index = (statement.end_lineno or statement.lineno) - 1
            line = lines[line_index]
            offset = statement.end_col_offset
            lines[line_index] = line[:offset] + override + line[offset:]
    return cell_magic + b"".join(lines).decode()
