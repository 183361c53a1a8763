"""Sphinx extension that writes ``reference/``: every export and command, from its docstring."""

import inspect
import re
import shutil
from annotationlib import Format
from collections.abc import Iterator
from textwrap import indent
from types import ModuleType
from typing import Annotated, Any, get_args, get_origin

import typer
from sphinx.application import Sphinx

import crowdbench
from crowdbench.workbench.cli import app as command_line

HELP_WIDTH = 88  # characters; chosen to fit the theme's column


def setup(app: Sphinx) -> None:
    """Register the extension with `app`."""
    app.connect("builder-inited", write_reference)
    app.connect("autodoc-process-signature", format_signature)
    app.connect("autodoc-process-docstring", remove_footnote_labels)


def write_reference(app: Sphinx) -> None:
    """Write a page for the package, each of its public modules and the commands."""
    exports = [getattr(crowdbench, name) for name in crowdbench.__all__]
    modules = [crowdbench, *filter(inspect.ismodule, exports)]
    pages = {module.__name__: _format_module(module) for module in modules}
    root_command = typer.main.get_command(command_line)
    commands = _format_commands(
        root_command, root_command.context_class(root_command, info_name="crowdbench")
    )
    pages["commands"] = _format_title("Commands", "=") + "\n".join(commands)
    toctree = ".. toctree::\n   :maxdepth: 1\n\n" + indent("\n".join(pages), "   ")
    pages["index"] = _format_title("Reference", "=") + toctree

    directory = app.srcdir / "reference"
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    for name, text in pages.items():
        (directory / f"{name}.rst").write_text(text, "utf-8")


def format_signature(
    app: Sphinx, object_type: str, name: str, value: Any, *_: Any
) -> tuple[str, str] | None:
    """Return the parameters and the return type of `value`, annotated as in its source."""
    if object_type not in ("function", "method", "class") or _is_exception(value):
        return None
    signature = inspect.signature(value, annotation_format=Format.STRING)
    parameters = [p for p in signature.parameters.values() if p.name != "self"]
    text = signature.replace(parameters=parameters).format(quote_annotation_strings=False)
    text = re.sub(r"<function (\w+) at \w+>", r"\1", text)
    parameter_text, _, return_type = text.partition(") -> ")
    if not return_type:
        return text, ""
    return f"{parameter_text})", "" if object_type == "class" else return_type


def remove_footnote_labels(app: Sphinx, *arguments: Any) -> None:
    """Turn a docstring's footnotes into plain text, since a page has many with the label 1."""
    lines = arguments[-1]
    lines[:] = [re.sub(r"^\.\. (?=\[\d\])", "-  ", line).replace("]_", "]") for line in lines]


def _format_module(module: ModuleType) -> str:
    names = getattr(module, "__all__", [name for name in vars(module) if name[0] != "_"])
    exports = {name: getattr(module, name) for name in sorted(names, key=str.lower)}
    exports = {name: value for name, value in exports.items() if not inspect.ismodule(value)}
    documented_names = [name for name, value in exports.items() if _has_docstring(value)]
    blocks = [
        _format_title(module.__name__, "=") + f".. automodule:: {module.__name__}",
        ".. autosummary::\n   :signatures: none\n\n" + indent("\n".join(documented_names), "   "),
    ]
    for name, value in exports.items():
        if inspect.isclass(value):
            blocks.append(f".. autoclass:: {name}\n   :members:")
        elif name in documented_names:
            blocks.append(f".. autofunction:: {name}")
        else:
            blocks.append(f".. py:data:: {name}\n\n   ``{_format_constant(value)}``")
    return "\n\n".join(blocks)


def _format_constant(value: Any) -> str:
    """Return `value` on one line. An annotated type is shown with its pydantic bounds."""
    if get_origin(value) is not Annotated:
        return " ".join(repr(value).split())
    base_type, field = get_args(value)
    bounds = [bound for bound in map(repr, field.metadata) if not bound.startswith("_")]
    return f"Annotated[{base_type.__name__}, {', '.join(bounds)}]"


def _is_exception(value: object) -> bool:
    return inspect.isclass(value) and issubclass(value, Exception)


def _has_docstring(value: object) -> bool:
    return inspect.isclass(value) or inspect.isfunction(value)


def _format_commands(command: Any, context: Any) -> Iterator[str]:
    """Yield the help of `command`, or of each command below it."""
    if not hasattr(command, "commands"):
        context.terminal_width = HELP_WIDTH
        help_text = indent(command.get_help(context), "   ")
        yield _format_title(context.command_path, "-") + f".. code-block:: text\n\n{help_text}\n"
        return
    for name, subcommand in command.commands.items():
        subcontext = subcommand.context_class(subcommand, info_name=name, parent=context)
        yield from _format_commands(subcommand, subcontext)


def _format_title(title: str, underline: str) -> str:
    return f"{title}\n{underline * len(title)}\n\n"
