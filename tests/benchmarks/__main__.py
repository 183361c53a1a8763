"""``python -m tests.benchmarks [CASE…]`` prints a Markdown table of our times beside baselines'."""

import importlib
import pkgutil
import sys
import tempfile
from pathlib import Path

from crowdbench.core.errors import make_unknown_name_error
from tests.benchmarks.timing import CASES


def format_duration(seconds):
    if seconds is None:
        return ""
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def format_row(row):
    cells = [row.work, row.size, format_duration(row.ours), format_duration(row.baseline), "", ""]
    if row.baseline:
        ratio = row.baseline / row.ours
        cells[4] = f"{ratio:.3g}x"
        if row.target:
            cells[5] = f"{row.target:.2g}x, {'met' if ratio >= row.target else '**missed**'}"
    return f"| {' | '.join(cells)} |"


def main(case_names):
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if not module.name.startswith("_"):
            importlib.import_module(f"{__package__}.{module.name}")
    for name in set(case_names) - set(CASES):
        sys.exit(str(make_unknown_name_error("case", name, CASES)))
    print("| Work | Input | Ours | Baseline | Ratio | Target |\n|---|---|--:|--:|--:|---|")
    for name in case_names or CASES:
        with tempfile.TemporaryDirectory() as directory:
            for row in CASES[name](Path(directory)):
                print(format_row(row), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
