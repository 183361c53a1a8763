"""Saving of a notebook's tables."""

from pathlib import Path

import pandas as pd

from crowdbench.core.options import validate_arguments
from crowdbench.io.output import OutputDirectory


@validate_arguments
def save_table(table: pd.DataFrame, path: str | Path) -> None:
    """Write a table as CSV, without replacing a file that crowdbench did not write.

    Parameters
    ----------
    table
        The table. Its index is omitted, and text that a spreadsheet would evaluate is escaped.
    path
        The output file. Its directory is created if necessary.
    """
    output_path = Path(path)
    OutputDirectory(output_path.parent).write(output_path.name, table)
