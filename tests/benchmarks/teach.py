"""The run time of each lesson, and the redraw time of each explorer.

A case's name is its argument on the command line.
"""

import statistics
import time

from tests.benchmarks.timing import Row, register_case
from tests.teach.course import NOTEBOOKS, get_redraw_times, read_notebook, run_notebook


def list_notebook_names(directory_name):
    return [name for name in NOTEBOOKS if name.startswith(f"{directory_name}/")]


@register_case
def time_lessons(scratch_directory):
    for name in list_notebook_names("lessons"):
        start_time = time.perf_counter()
        run_notebook(read_notebook(name), operate_widgets=False, kernels=None)
        run_time = time.perf_counter() - start_time
        yield Row("Run a lesson", name, run_time)


@register_case
def time_sliders(scratch_directory):
    for name in list_notebook_names("explorers"):
        notebook = run_notebook(read_notebook(name))
        median_time = statistics.median(get_redraw_times(notebook))
        yield Row("Redraw after a slider, median", name, median_time)
