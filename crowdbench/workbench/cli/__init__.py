"""The command line. Each command imports its dependencies when it runs, so help is fast."""

import io
import sys
from pathlib import Path

import typer

from crowdbench.core.errors import InputError, format_error, locate_user_code
from crowdbench.workbench.cli import (
    benchmark,
    data,
    describe,
    groups,
    lab,
    measure,
    reproduce,
    run,
    slides,
    track_groups,
)
from crowdbench.workbench.cli.common import print_error

app = typer.Typer(
    help="A research workbench for crowd analysis.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("reproduce")(reproduce.reproduce_papers)
app.command("measure")(measure.measure_inputs)
app.command("describe")(describe.describe_inputs)
app.command("groups")(groups.find_walking_groups)
app.command("track-groups")(track_groups.find_track_groups)
app.command("run")(run.run_sweep)
app.command("benchmark")(benchmark.benchmark_methods)
app.command("lab")(lab.open_lab)
app.command("slides")(slides.export_slides)
app.add_typer(run.cache_app, name="cache")
app.add_typer(data.app, name="data")


def main() -> None:
    """Run the command line. Invalid input or a failing plug-in gives one line and status 1."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows redirects in a legacy code page
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.path.append(str(Path.cwd()))  # for a plug-in named as module:function
    try:
        app()
    except (InputError, OSError) as error:
        print_error(error)
        raise SystemExit(1) from None
    except (Exception, SystemExit) as error:
        if not locate_user_code(error):
            raise
        print_error(format_error(error))
        raise SystemExit(1) from None
