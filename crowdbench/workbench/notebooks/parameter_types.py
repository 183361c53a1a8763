"""The types of notebook parameters, and the conversion of command-line text to them.

Annotations are interpreted from their syntax trees against a fixed table of types. Nothing from
the notebook is imported or executed in this process.
"""

import ast
import json
import operator
import typing
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from crowdbench.core import options
from crowdbench.core.errors import InputError

CONTAINER_TYPES = (list, tuple, set, frozenset, dict)
KNOWN_TYPES: dict[str, Any] = {
    **{cls.__name__: cls for cls in (bool, int, float, str, Path, *CONTAINER_TYPES)},
    **{cls.__name__.capitalize(): cls for cls in CONTAINER_TYPES},  # typing.List and the like
    "Sequence": Sequence,
    "Mapping": Mapping,
    "PathLike": Path,
    "Count": options.Count,
    "Positive": options.Positive,
    "NonNegative": options.NonNegative,
    "Share": options.Share,
    "BelowOne": options.BelowOne,
}
# A name that is imported from any other package is not looked up in `KNOWN_TYPES`.
KNOWN_PACKAGES = ("collections", "crowdbench", "os", "pathlib", "pydantic", "typing")
FIELD_CONSTRAINTS = ("gt", "ge", "lt", "le", "min_length", "max_length")
LITERAL_ERRORS = (ValueError, TypeError, SyntaxError, MemoryError, RecursionError)


def parse_literal(text: str) -> Any:
    """Return the value of `text` as a JSON or Python literal, or else `text` itself."""
    if text.lower() in options.NONE_SPELLINGS:
        return None
    for parse in (json.loads, ast.literal_eval):
        with suppress(*LITERAL_ERRORS):
            return parse(text)
    return text


UntypedValue = Annotated[Any, BeforeValidator(parse_literal)]


def parse_parameter(name: str, text: str, parameter_type: Any) -> Any:
    """Convert the command-line `text` of the parameter `name` to `parameter_type`.

    A type that accepts text receives it unchanged. A list is written ``[1, 2]``.
    """
    try:
        return options.validate_value(name, text, parameter_type)
    except InputError as text_error:
        literal = parse_literal(text)
        if isinstance(literal, CONTAINER_TYPES):
            return options.validate_value(name, literal, parameter_type)
        if type(literal) in (int, float):  # for a type such as Literal[1, 2]
            with suppress(InputError):
                return options.validate_value(name, literal, parameter_type)
        if (typing.get_origin(parameter_type) or parameter_type) is list:
            raise InputError(f"{name}={text!r}: Input should be a list, such as [1, 2].") from None
        raise text_error from None


class TypeResolver:
    """Resolves annotations and defaults, given the top-level `statements` of a notebook."""

    def __init__(self, statements: list[ast.stmt]) -> None:
        self._imported_names: dict[str, str] = {}
        for statement in statements:
            if isinstance(statement, ast.ImportFrom):
                is_known = (statement.module or "").partition(".")[0] in KNOWN_PACKAGES
                for alias in statement.names:
                    local_name = alias.asname or alias.name
                    self._imported_names[local_name] = alias.name if is_known else ""

    def resolve(self, annotation: ast.expr | None, default: ast.expr | None) -> Any:
        """Return a parameter's type: its `annotation` if that is known, or else from `default`."""
        default_type = self._infer_type(default)
        if annotation is None:
            is_numeric = default_type in (int, float)
            return int | float | None if is_numeric else default_type
        try:
            parameter_type = self._evaluate(annotation, default_type)
        except LITERAL_ERRORS:
            return default_type
        is_default_none = isinstance(default, ast.Constant) and default.value is None
        return parameter_type | None if is_default_none else parameter_type

    def _get_name(self, node: ast.expr) -> str:
        """Return the unqualified, unaliased name that `node` refers to, or an empty string."""
        if isinstance(node, ast.Name):
            return self._imported_names.get(node.id, node.id)
        return node.attr if isinstance(node, ast.Attribute) else ""

    def _infer_type(self, default: ast.expr | None) -> Any:
        match default:
            case None | ast.Constant(value=None):
                return UntypedValue
            case ast.JoinedStr():
                return str
            case ast.Call(func=function) if self._get_name(function) == "Path":
                return Path
            case ast.Call(func=ast.Attribute(value=owner)) if self._get_name(owner) == "Path":
                return Path  # Path.home() or Path.cwd()
            case ast.BinOp(op=ast.Div(), right=ast.Constant(value=str()) | ast.JoinedStr()):
                return Path  # directory / "name"
        try:
            return type(ast.literal_eval(default))
        except LITERAL_ERRORS:
            return UntypedValue

    def _evaluate(self, node: ast.expr, unknown_type: Any) -> Any:
        """Return the type that `node` denotes, with `unknown_type` in place of an unknown name."""
        match node:
            case ast.Constant(value=None):
                return type(None)
            case ast.Constant(value=str(quoted_annotation)):
                return self._evaluate(ast.parse(quoted_annotation, mode="eval").body, unknown_type)
            case ast.BinOp(left=left, op=ast.BitOr(), right=right):
                return self._evaluate(left, unknown_type) | self._evaluate(right, unknown_type)
            case ast.Subscript(value=generic, slice=ast.Tuple(elts=arguments)):
                return self._evaluate_generic(self._get_name(generic), arguments, unknown_type)
            case ast.Subscript(value=generic, slice=argument):
                return self._evaluate_generic(self._get_name(generic), [argument], unknown_type)
        return KNOWN_TYPES.get(self._get_name(node), unknown_type)

    def _evaluate_generic(self, name: str, arguments: list[ast.expr], unknown_type: Any) -> Any:
        if name == "Literal":
            return Literal[tuple(map(ast.literal_eval, arguments))]
        if name in ("Optional", "Union"):
            members = [self._evaluate(argument, unknown_type) for argument in arguments]
            union = reduce(operator.or_, members)
            return union | None if name == "Optional" else union
        if name == "Annotated":
            value_node, *metadata = arguments
            constraints = self._read_constraints(metadata)
            return Annotated[self._evaluate(value_node, unknown_type), Field(**constraints)]
        container_type: Any = KNOWN_TYPES.get(name)
        if container_type not in (*CONTAINER_TYPES, Sequence, Mapping):
            return container_type or unknown_type
        item_types = [
            ... if ast.unparse(argument) == "..." else self._evaluate(argument, Any)
            for argument in arguments
        ]
        return container_type[tuple(item_types)]

    def _read_constraints(self, metadata: list[ast.expr]) -> dict[str, Any]:
        """Return the literal bounds in the ``Field(...)`` calls among `metadata`."""
        return {
            keyword.arg: ast.literal_eval(keyword.value)
            for node in metadata
            if isinstance(node, ast.Call) and self._get_name(node.func) == "Field"
            for keyword in node.keywords
            if keyword.arg and keyword.arg in FIELD_CONSTRAINTS
        }
