"""Creation of small notebooks for the tests of the runner."""

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

UNINSTALLED_KERNEL = {"name": "absent", "display_name": "Absent", "language": "python"}


def make_notebook(parameter_source, *sources, kernelspec=UNINSTALLED_KERNEL):
    cells = [
        new_markdown_cell("# A title"),
        new_code_cell(parameter_source, metadata={"tags": ["parameters"]}),
        *map(new_code_cell, sources),
    ]
    return new_notebook(cells=cells, metadata={"kernelspec": kernelspec} if kernelspec else {})


def write_notebook(path, parameter_source, *sources, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(make_notebook(parameter_source, *sources, **options), path)
    return path
