"""``crowdbench data``."""

from typing import Annotated

import typer

import crowdbench as cb
from crowdbench.workbench.cli.common import print_error, print_message, print_table

app = typer.Typer(help="Manage the public data sets.", no_args_is_help=True)
Names = Annotated[list[str] | None, typer.Argument(help="Data sets. Default: all.")]


@app.command("list")
def list_datasets(names: Names = None) -> None:
    """Print each data set's size, state, licence and credit as CSV."""
    import pandas as pd

    rows = []
    for name in names or cb.datasets.names():
        manifest = cb.datasets.manifest(name)
        _, invalid_files = cb.datasets.verify(name)
        row = {
            "name": name,
            "megabytes": round(sum(file.bytes for file in manifest.files.values()) / 1e6, 2),
            "files": len(manifest.files),
            "present": len(manifest.files) - len(invalid_files),
        }
        rows.append(row | manifest.model_dump(include={"title", "credit", "licence"}))
    print_table(pd.DataFrame(rows))


@app.command("fetch")
def fetch_datasets(names: Names = None) -> None:
    """Download the missing files, and print each data set's directory."""
    manifests = {name: cb.datasets.manifest(name) for name in names or cb.datasets.names()}
    has_failed = False
    for name, manifest in manifests.items():
        try:
            print_message(cb.datasets.fetch(name, progress=True), is_result=True)
            print_message(f"{name}: by {manifest.credit}. Licence: {manifest.licence}.")
        except cb.datasets.Unavailable as error:
            has_failed = True
            print_error(error)
    raise typer.Exit(1 if has_failed else 0)


@app.command("verify")
def verify_datasets(names: Names = None) -> None:
    """Check files against their checksums. A data set that is named must also be complete."""
    has_failed = False
    for name in names or cb.datasets.names():
        directory, invalid_files = cb.datasets.verify(name)
        corrupt_files = [path for path, state in invalid_files.items() if state == "corrupt"]
        missing_count = len(invalid_files) - len(corrupt_files)
        status = f"{missing_count} missing, {len(corrupt_files)} corrupt" if invalid_files else "ok"
        print_message(f"{name}: {status}", is_result=True)
        for path in corrupt_files:
            print_error(f"{directory / path} has the wrong checksum.")
        has_failed |= bool(corrupt_files or (names and invalid_files))
    raise typer.Exit(1 if has_failed else 0)
