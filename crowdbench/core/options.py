"""Validation of a function's options against its type annotations."""

import inspect
from abc import ABC, abstractmethod
from annotationlib import Format
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial, wraps
from textwrap import shorten
from types import SimpleNamespace
from typing import Annotated, Any, cast, get_args, get_origin, get_type_hints

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from crowdbench.core.errors import InputError, make_unknown_name_error

Count = Annotated[int, Field(gt=0)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, le=1)]
BelowOne = Annotated[float, Field(ge=0, lt=1)]

NONE_SPELLINGS = ("none", "null")  # on the command line, where every value is text


class OptionResolver(ABC):
    """Metadata of an `Annotated` type that converts the option's value in place of pydantic."""

    @abstractmethod
    def resolve(self, name: str, value: object) -> Any:
        """Convert the `value` of the option `name`, or raise `InputError`."""


def get_signature(function: Callable[..., Any]) -> inspect.Signature:
    """Return the signature of `function`, even if its annotations name undefined types."""
    try:
        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    except ValueError:
        raise InputError(f"{function!r} has no Python signature. Wrap it in a function.") from None


def get_keyword_parameters(
    function: Callable[..., Any], *, input_count: int = 1
) -> dict[str, inspect.Parameter]:
    """Return the parameters that accept a keyword after `input_count` positional arguments."""
    parameters = get_signature(function).parameters.values()
    return {
        parameter.name: parameter
        for index, parameter in enumerate(parameters)
        if parameter.kind is parameter.KEYWORD_ONLY
        or (parameter.kind is parameter.POSITIONAL_OR_KEYWORD and index >= input_count)
    }


def get_resolver(annotation: Any) -> OptionResolver | None:
    """Return the `OptionResolver` in the metadata of `annotation`, if it has one."""
    metadata = getattr(annotation, "__metadata__", ())
    return next((item for item in metadata if isinstance(item, OptionResolver)), None)


def validate_value(name: str, value: object, annotation: Any) -> Any:
    """Convert `value` to the type `annotation`, or raise an `InputError` that names the option."""
    value_type = get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation
    is_optional = type(None) in get_args(value_type)
    if is_optional and (value is None or _spells_none(value)):
        return None
    if resolver := get_resolver(annotation):
        is_disabled = is_optional and str(value).lower() == "false"  # YAML's `off` and `no`
        return None if is_disabled else resolver.resolve(name, value)
    if isinstance(value, bool) and value_type in (int, float):
        raise InputError(f"{name}={value!r}: Input should be a number.")
    try:
        return _get_adapter(annotation).validate_python((value,))[0]
    except ValidationError as error:
        error_message = error.errors()[0]["msg"].removeprefix("Value error, ")
    except TypeError as error:  # pydantic lets it escape from a validator function
        error_message = str(error)
    raise InputError(f"{name}={shorten(repr(value), 200)}: {error_message}.")


def validate_options(
    function: Callable[..., Any], options: Mapping[str, Any], *, input_count: int = 1
) -> dict[str, Any]:
    """Convert `options` to the types that `function` annotates them with.

    The first `input_count` parameters of `function` are its inputs, and are not options.
    """
    parameters = get_keyword_parameters(function, input_count=input_count)
    for name in options:
        if name not in parameters:
            raise make_unknown_name_error("option", name, parameters)
    return {
        name: validate_value(name, value, _resolve_annotation(function, parameters[name]))
        for name, value in options.items()
    }


def resolve_options(
    function: Callable[..., Any], options: Mapping[str, Any], *, input_count: int = 1
) -> dict[str, Any]:
    """Return `options` and the defaults of `function`, converted by `validate_options`."""
    parameters = get_keyword_parameters(function, input_count=input_count)
    defaults = {name: p.default for name, p in parameters.items() if p.default is not p.empty}
    return validate_options(function, defaults | dict(options), input_count=input_count)


def check_call(function: Callable[..., Any], input_count: int, options: Mapping[str, Any]) -> None:
    """Raise `InputError` unless `function` accepts `input_count` inputs and `options`."""
    try:
        get_signature(function).bind(*range(input_count), **options)
    except TypeError as error:
        raise InputError(
            f"Cannot call {serialize_option(getattr(function, 'func', function))} with "
            f"{input_count} positional arguments and the options {sorted(options)}: {error}."
        ) from None


def validate_arguments[F: Callable[..., Any]](function: F) -> F:
    """Decorate `function` so that it converts its arguments to their annotated types."""
    signature = get_signature(function)

    @wraps(function)
    def call_validated(*inputs: Any, **options: Any) -> Any:
        for name in options.keys() - signature.parameters.keys():
            raise make_unknown_name_error("option", name, signature.parameters)
        check_call(function, len(inputs), options)
        arguments = signature.bind(*inputs, **options).arguments
        return function(**validate_options(function, arguments, input_count=0))

    return cast(F, call_validated)


def serialize_option(value: Any) -> Any:
    """Convert an option's value to plain data. A function becomes ``"module:name"``."""
    if isinstance(value, partial):
        return {"function": serialize_option(value.func)} | serialize_option(value.keywords)
    if isinstance(value, Mapping):
        return {name: serialize_option(item) for name, item in value.items()}
    if callable(value) and hasattr(value, "__qualname__"):
        return f"{value.__module__}:{value.__qualname__}"
    return value


def _resolve_annotation(function: Callable[..., Any], parameter: inspect.Parameter) -> Any:
    """Evaluate one parameter's annotation, which may be a string or deferred.

    If it is absent or names a type that is undefined at run time, text is parsed as the type of
    the default.
    """
    if parameter.annotation is not parameter.empty:
        definition = inspect.unwrap(getattr(function, "func", function))
        namespace = getattr(definition, "__globals__", None)
        if namespace is None:  # a class or a callable instance
            namespace = getattr(inspect.getmodule(definition), "__dict__", {})
        holder = SimpleNamespace(__annotations__={parameter.name: parameter.annotation})
        with suppress(NameError, AttributeError, SyntaxError, TypeError):
            return get_type_hints(holder, namespace, include_extras=True)[parameter.name]
    if isinstance(parameter.default, bool):
        return _BooleanText
    return _NumericText if isinstance(parameter.default, int | float | None) else Any


def _spells_none(value: object) -> bool:
    return isinstance(value, str) and value.lower() in NONE_SPELLINGS


def _parse_text(target_type: Any, value: object) -> object:
    """Convert `value` if it is text that spells None or a `target_type`; otherwise return it."""
    if _spells_none(value):
        return None
    if isinstance(value, str):
        with suppress(ValidationError):
            return _get_adapter(target_type).validate_python((value,))[0]
    return value


_BooleanText = Annotated[Any, BeforeValidator(partial(_parse_text, bool))]
_NumericText = Annotated[Any, BeforeValidator(partial(_parse_text, int | float))]


@cache
def _get_adapter(annotation: Any) -> TypeAdapter:
    """Adapt a 1-tuple, because pydantic rejects a configuration for a bare dataclass."""
    return TypeAdapter(tuple[annotation], config={"arbitrary_types_allowed": True})
