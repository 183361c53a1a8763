"""The layout rules that import-linter's contracts do not cover."""

import ast

import grimp
import pytest

from crowdbench.core.paths import PACKAGE_DIRECTORY


@pytest.mark.parametrize("family", ["motion", "wearable", "companions"])
def test_only_api_imports_io_or_plots(family):
    graph = grimp.build_graph("crowdbench", cache_dir=None)
    importers = {
        module
        for module in graph.find_descendants(f"crowdbench.{family}")
        for imported in graph.find_modules_directly_imported_by(module)
        if imported.startswith(("crowdbench.io", "crowdbench.plots"))
    }
    assert {module.split(".")[2] for module in importers} == {"api"}


def test_no_function_has_the_name_of_its_module():
    conflicts = [
        path.relative_to(PACKAGE_DIRECTORY)
        for path in PACKAGE_DIRECTORY.rglob("*.py")
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.FunctionDef) and node.name == path.stem
    ]
    assert not conflicts


def test_numba_kernels_are_in_private_modules():
    kernel_modules = [
        path
        for path in PACKAGE_DIRECTORY.rglob("*.py")
        if b"import compile_kernel" in path.read_bytes()
    ]
    assert kernel_modules
    assert not [path for path in kernel_modules if not path.name.startswith("_")]
