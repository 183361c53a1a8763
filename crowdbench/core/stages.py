"""Selection of methods and stages by name, and binding of a method's parameters to its stages."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Any, cast

from crowdbench.core.errors import (
    InputError,
    format_error,
    locate_user_code,
    make_unknown_name_error,
)
from crowdbench.core.options import (
    OptionResolver,
    check_call,
    get_keyword_parameters,
    get_resolver,
    resolve_options,
    serialize_option,
    validate_options,
)


class FunctionRegistry(OptionResolver):
    """Functions by name. As `Annotated` metadata, it marks a method's parameter as a stage.

    ``Annotated[Stage | None, FunctionRegistry(paper=function)]`` accepts a function, ``"paper"``,
    ``"module:function"``, ``{"function": ..., "its_option": ...}``, and None to omit the stage.
    """

    def __init__(self, **functions: Callable[..., Any]) -> None:
        self.functions = functions

    def resolve(self, name: str, value: object) -> Callable[..., Any]:
        """Return the function that `value` is or names. Errors refer to the option `name`."""
        if isinstance(value, Mapping) and "function" in value:
            options = dict(value)
            function = self.resolve(name, options.pop("function"))
            return partial(function, **validate_options(function, options, input_count=0))
        if isinstance(value, str) and value in self.functions:
            return self.functions[value]
        if isinstance(value, str) and ":" in value:
            try:
                value = pkgutil.resolve_name(value)
            except (Exception, SystemExit) as error:  # importing runs user code
                raise InputError(f"Cannot load {name} {value!r}: {format_error(error)}") from error
        if not callable(value):
            raise make_unknown_name_error(name, value, [*self.functions, "module:function"])
        return value

    def resolve_method(
        self, method: object, options: Mapping[str, Any]
    ) -> tuple[Callable[..., Any], dict[str, Any]]:
        """Return the function for `method`, and all its options with `options` applied."""
        function = self.resolve("method", method)
        resolved_options = resolve_options(function, options)
        check_call(function, 1, resolved_options)
        return function, resolved_options


@dataclass(frozen=True)
class BoundStage:
    """A stage that receives those `parameters` of its method that its signature names.

    Keywords of a call are offered in the same way. A value that the stage fixes itself, as a
    `functools.partial`, takes precedence over both.
    """

    function: Callable[..., Any]
    parameters: Mapping[str, Any]
    _accepted_names: dict[int, set[str]] = field(default_factory=dict, repr=False)

    def __call__(self, *inputs: Any, **context: Any) -> Any:
        """Call the stage with `inputs`, and with the parameters and `context` that it names."""
        available = {**self.parameters, **context}
        if len(inputs) not in self._accepted_names:
            names = set(get_keyword_parameters(self.function, input_count=len(inputs)))
            names -= set(getattr(self.function, "keywords", ()))
            check_call(self.function, len(inputs), dict.fromkeys(names & available.keys()))
            self._accepted_names[len(inputs)] = names
        names = self._accepted_names[len(inputs)] & available.keys()
        return call_plugin(self.function, *inputs, **{name: available[name] for name in names})


def call_plugin(function: Callable[..., Any], /, *inputs: Any, **options: Any) -> Any:
    """Call a method or stage. If a library's function rejects the input, raise `InputError`.

    Exceptions from the user's code and from crowdbench's keep their type and traceback.
    """
    try:
        return function(*inputs, **options)
    except (TypeError, LookupError, AttributeError) as error:
        name = str(serialize_option(getattr(function, "func", function)))
        if name.startswith(("crowdbench.", "__main__:")) or locate_user_code(error):
            raise
        raise InputError(f"{name} does not accept its input: {error}.") from error


def bind_stage_parameters[F: Callable[..., Any]](method: F) -> F:
    """Decorate a `method` so that its options arrive validated, and each stage as a `BoundStage`.

    Every option that is not itself a stage is offered to every stage.
    """
    stage_names = {
        name
        for name, parameter in get_keyword_parameters(method).items()
        if get_resolver(parameter.annotation)
    }

    @wraps(method)
    def call_method(*inputs: Any, **options: Any) -> Any:
        options = resolve_options(method, options, input_count=len(inputs))
        parameters = {name: value for name, value in options.items() if name not in stage_names}
        stages = {
            name: None if options[name] is None else BoundStage(options[name], parameters)
            for name in stage_names
        }
        return method(*inputs, **parameters, **stages)

    return cast(F, call_method)
