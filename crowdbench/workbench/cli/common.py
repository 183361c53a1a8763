"""Options and output functions that the commands share."""

from typing import Annotated, Any

import typer
from typer import Option

from crowdbench.core import progress
from crowdbench.core.errors import InputError

Parameters = Annotated[
    list[str] | None,
    Option("--parameter", "-p", metavar="KEY=VALUE", help="Set an option of the method."),
]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="NAME=HEADING", help="Map a column, as in x=east."),
]
Start = Annotated[float | None, Option(help="Skip this many seconds.")]
End = Annotated[float | None, Option(help="Stop this many seconds after the beginning.")]
Fps = Annotated[float | None, Option(help="The frame rate, if the input does not state it.")]
TimeUnit = Annotated[str | None, Option(help="Of a track file's times: s, ms, us, ns, min or h.")]
TimeFormat = Annotated[str | None, Option(help="As in '%d/%m/%Y %H:%M:%S.%f'.")]
ImageSize = Annotated[
    tuple[float, float] | None,
    Option(metavar="WIDTH HEIGHT", help="In pixels, for positions that are fractions of it."),
]
FirstFrame = Annotated[
    int | None, Option(help="A track file's number for the video's first image.")
]
Scheduler = Annotated[str | None, Option(help="The address of a Dask scheduler.")]
Timeout = Annotated[
    float | None, Option(metavar="SECONDS", help="Stop a run that takes longer, and continue.")
]


def print_message(message: object, *, is_result: bool = False) -> None:
    """Print a line to standard error, or to standard output if it `is_result`."""
    progress.print_message(typer.format_filename(str(message)), is_result=is_result)


def print_error(error: object) -> None:
    """Print `error` as one line."""
    print_message(f"error: {' '.join(str(error).splitlines())}")


def print_failures(failed_runs: Any) -> None:
    """Print each distinct error in the DataFrame `failed_runs`, with its count and first run."""
    for error, runs in failed_runs.groupby("error", sort=False):
        first_run = "{variant} on {input}".format_map(runs.iloc[0])
        print_error(f"{len(runs)} of the runs failed, first {first_run}: {error}")


def print_table(table: Any, **csv_options: Any) -> None:
    """Print the DataFrame `table` to standard output as CSV."""
    from crowdbench.io.output import format_csv

    print_message(format_csv(table, **csv_options).removesuffix("\n"), is_result=True)


def parse_assignments(arguments: list[str] | None) -> dict[str, str]:
    """Convert repeated ``KEY=VALUE`` `arguments` to a dictionary."""
    assignments = {}
    for argument in arguments or []:
        key, separator, value = argument.partition("=")
        if not separator:
            raise InputError(f"{argument!r} should have the form KEY=VALUE.")
        assignments[key] = value
    return assignments


def parse_method_options(arguments: list[str] | None) -> dict[str, str]:
    """Convert the `arguments` of ``-p`` to a method's options."""
    options = parse_assignments(arguments)
    for name in options.keys() & {"method", "tracks", "recording"}:
        raise InputError(f"-p {name}={options[name]}: {name} is not an option of a method.")
    return options
