"""The declaration, parsing and injection of notebook parameters, without a kernel."""

from pathlib import Path

import numpy as np
import pytest
from nbformat.v4 import new_code_cell

import crowdbench as cb
from crowdbench.workbench.notebooks.parameter_types import parse_parameter
from crowdbench.workbench.notebooks.parameters import (
    build_parameter_sources,
    format_value,
    read_parameter_types,
)
from crowdbench.workbench.notebooks.redaction import redact_text, redact_value
from tests.workbench.notebook_files import make_notebook


def parse_text(source, text):
    return parse_parameter("x", text, read_parameter_types(make_notebook(source))["x"])


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        ("x: Count = 1", "3", 3),
        ("x: cb.core.Share = 0.5", "1", 1.0),
        ("x: 'Positive' = 1", "2", 2.0),
        ("x: int", "3", 3),
        ("x: str = ''", "007", "007"),
        ("x: str = ''", "none", "none"),
        ("x: str = ''", "[1]", "[1]"),
        ("x = 'a'", "true", "true"),
        ("x = f'{y}'", "1", "1"),
        ("x: str | None = None", "1.50", "1.50"),
        ("x: str | None = 'a'", "none", None),
        ("x: Optional[Count] = 1", "None", None),
        ("x: typing.Union[int, None] = 1", "none", None),
        ("x: int = None", "none", None),
        ("x: Unknown | None = 'a'", "none", None),
        ("x: Unknown | None = 'a'", "1", "1"),
        ("x: np.float64 = 0.5", "2", 2.0),
        ("x: NDArray[np.int64] = np.arange(3)", "[1, 2]", [1, 2]),
        ("x: Path = Path('.')", "a b/1", Path("a b/1")),
        ("x: pathlib.Path | None = None", "1", Path("1")),
        ("from pathlib import Path as P\nx: P = P()", "a", Path("a")),
        ("from mine import Count\nx: Count = 1", "-1", -1),
        ("x = Path('.')", "a", Path("a")),
        ("x = Path.home() / 'data'", "a", Path("a")),
        ("x: list[Path] = []", '["a"]', [Path("a")]),
        ("x: tuple[int, ...] = ()", "[1, 2]", (1, 2)),
        ("x: dict = {}", '{"a": true}', {"a": True}),
        ("x: list | None = None", "[0, 1]", [0, 1]),
        ("x: Literal[1, 2] = 1", "2", 2),
        ("x: Literal['1', '2'] = '1'", "2", "2"),
        ("x = 1", "3", 3),
        ("x = 1", "2.5", 2.5),
        ("x = True", "false", False),
        ("x = [1]", "['a', None]", ["a", None]),
        ("x = None", "3", 3),
        ("x = None", "hall.mp4", "hall.mp4"),
        ("y, x = 1, 'a'", "2", "2"),
        ("%matplotlib inline\n!ls\nx: int = 1", "3", 3),
        ("%%time\nx: int = 1", "3", 3),
    ],
)
def test_parse_parameter_valid_text_has_declared_type(source, text, expected):
    value = parse_text(source, text)
    assert value == expected
    assert type(value) is type(expected)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("x: Count = 1", "0"),
        ("x: int = 1", "none"),
        ("x: int = 1", "true"),
        ("x = 1", "many"),
        ("x: Literal['a'] = 'a'", "b"),
        ("x: list[int] = []", "['a']"),
        ("x: Annotated[int, Field(le=5)] = 1", "6"),
    ],
)
def test_parse_parameter_invalid_text_raises(source, text):
    with pytest.raises(cb.InputError, match=r"^x="):
        parse_text(source, text)


def test_read_parameter_types_call_in_annotation_is_not_executed(tmp_path):
    call = f"open({str(tmp_path / 'created')!r}, 'w')"
    for annotation in (call, repr(call), f"Literal[{call}]", f"Annotated[int, Field(gt={call})]"):
        assert parse_text(f"x: {annotation} = 1", "3") == 3
    assert not (tmp_path / "created").exists()


def test_read_parameter_types_syntax_error_names_line():
    with pytest.raises(cb.InputError, match="syntax error in line 2"):
        read_parameter_types(make_notebook("x = 1\ny = = 2"))


@pytest.mark.parametrize(
    "source",
    [
        "x: int = 1  # a comment\ny = 2 * x",
        "label = 'é'; x = 1; y = 2 * x",
        "x = (\n    1\n)\ny = 2 * x",
        "x = z = 1\ny = 2 * x * z",
        "x = 1\nx = 2\ny = 2 * x",
        "x = 1\nx = 2 * x\ny = x",
    ],
)
def test_build_parameter_sources_derived_value_uses_override(source):
    (new_source,) = build_parameter_sources(make_notebook(source), {"x": 3}).values()
    namespace = {}
    exec(new_source, namespace)
    assert namespace["y"] == 6


def test_build_parameter_sources_earlier_papermill_cell_is_cleared():
    notebook = make_notebook("x = 1")
    notebook.cells.append(new_code_cell("x = 2", metadata={"tags": ["injected-parameters"]}))
    assert build_parameter_sources(notebook, {"x": 3}) == {1: "x = 1; x = 3\n", 2: ""}


def test_format_value_nested_data_round_trips():
    value = {"a": [Path("b"), (1,), {2}, float("inf"), np.float64(0.5), "'\"\n\\é", None, False]}
    assert eval(format_value(value), {}) == value


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No such file: '/home/a b/c.csv'", "No such file: '…/c.csv'"),
        ("/home/a b/c.csv: not found.", "…/c.csv: not found."),
        (r"Cannot read C:\Users\a\c.csv", "Cannot read …/c.csv"),
        ("(1 / 0) in m/s at https://example.org/a/b", "(1 / 0) in m/s at https://example.org/a/b"),
    ],
)
def test_redact_text_removes_only_absolute_directories(text, expected):
    assert redact_text(text) == expected


def test_redact_value_nested_paths_are_shortened():
    value = {"a": [Path("/home/a/b"), "/home/a b/c d", "a/b", 1]}
    assert redact_value(value) == {"a": [Path("…/b"), "…/c d", "a/b", 1]}
