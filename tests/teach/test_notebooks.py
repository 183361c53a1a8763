"""Every lesson, explorer and own-data notebook, executed as a student uses it."""

import ast
import os
import re
import subprocess
import sys
import zipfile

import nbformat
import pandas as pd
import pytest
from nbconvert import HTMLExporter
from nbformat.v4 import new_code_cell

import crowdbench as cb
from tests.teach.course import (
    INSTALL_HOOKS_SOURCE,
    LESSONS,
    NOTEBOOKS,
    OPERATE_WIDGETS_SOURCE,
    get_cell_outputs,
    get_redraw_times,
    get_stream_texts,
    get_tagged_cells,
    load_or_run_notebook,
    make_notebook,
    read_notebook,
    run_notebook,
)
from tests.teach.kernel import count_clipped_points

LESSON_DATASETS = [
    "collective-motion-ratings",
    "daily-sports",
    "fish-school",
    "grand-central",
    "juelich-regimes",
]
START_PATH = cb.core.get_bundled_directory("notebooks") / "start.ipynb"
EXPORTER = HTMLExporter(template_name="basic")
WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"
STATE_BY_TAG = {"exercise": "Not answered", "wrong": "Not right", "solved": "Correct"}


def get_text_outputs(notebook):
    return [text for cell in notebook.cells for text in get_cell_outputs(cell)]


def simulate_track_table(seed=0):
    tracks = cb.simulate.sdp(30, frames=50, seed=seed)
    return tracks.table[["frame", "id", "x", "y", "vx", "vy"]]


def read_saved_score(directory):
    return pd.read_csv(directory / "frames.csv")["collectiveness"].mean()


def write_phyphox_export(path, samples, system_start_time):
    columns = {"Time (s)": samples["time"]}
    columns |= {f"Acceleration {axis} (m/s^2)": samples[axis] for axis in "xyz"}
    events = f"event,experiment time,system time\nSTART,0,{system_start_time}\n"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("Raw Data.csv", pd.DataFrame(columns).to_csv(index=False))
        archive.writestr("meta/time.csv", events)


def test_notebooks_each_directory_has_expected_count():
    directory_names = [name.split("/")[0] for name in NOTEBOOKS]
    assert directory_names == ["explorers"] * 3 + ["lessons"] * 7 + ["own-data"] * 2


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_notebook_default_parameters_controls_and_exercises_work(name, executed_directory):
    notebook = load_or_run_notebook(name, executed_directory)
    assert get_redraw_times(notebook)
    assert not get_stream_texts(notebook.cells, "stderr")

    # Each cell with controls also has an image, which an export without widgets keeps.
    widget_cells = [cell for cell in notebook.cells if get_cell_outputs(cell, WIDGET_MIME_TYPE)]
    notebook.metadata.pop("widgets")
    html, _ = EXPORTER.from_notebook_node(notebook)
    for cell in widget_cells:
        (png,) = get_cell_outputs(cell, "image/png")
        assert png[:2000].strip() in html

    exercise_count = 3 if name.startswith("lessons") else 0
    for tag, expected_state in STATE_BY_TAG.items():
        verdicts = [get_cell_outputs(cell)[-1] for cell in get_tagged_cells(notebook, tag)]
        states = [verdict.split(".")[0] for verdict in verdicts]
        assert states == [expected_state] * exercise_count


@pytest.mark.parametrize("name", LESSONS)
def test_lesson_with_data_sets_ends_on_real_data(name, executed_directory, dataset):
    for dataset_name in LESSON_DATASETS:
        dataset(dataset_name)
    (cell,) = get_tagged_cells(load_or_run_notebook(name, executed_directory), "real-data")
    assert {output.output_type for output in cell.outputs} == {"display_data"}


@pytest.mark.parametrize("name", LESSONS)
def test_lesson_without_data_sets_skips_real_data(name, monkeypatch, tmp_path, capsys):
    """The download precedes every use of the lesson's other names, so no kernel is needed."""
    monkeypatch.delenv("CROWDBENCH_DATA", raising=False)
    monkeypatch.setenv("CROWDBENCH_CACHE", str(tmp_path))
    (cell,) = get_tagged_cells(read_notebook(name), "real-data")
    placeholders = dict.fromkeys(["display", "partial", "compare_on_clips"])
    run_by_title = {"One way": "one-way/uo-100-180-180"}
    exec(cell.source, {"cb": cb, "RUN_BY_TITLE": run_by_title} | placeholders)
    assert capsys.readouterr().out.startswith("This part needs a download.")


@pytest.mark.parametrize("name", LESSONS)
def test_lesson_timings_add_up_to_total_on_start_page(name):
    aims = read_notebook(name).cells[1].source
    *part_minutes, total = map(int, re.findall(r"(\d+)\** \|$", aims, re.MULTILINE))
    assert sum(part_minutes) == total
    start_page = START_PATH.read_text("utf-8")
    assert re.search(rf"\({name}\.ipynb\) \| [^|]* \| {total} \|", start_page)


def test_start_page_links_to_every_notebook():
    link_targets = re.findall(r"\]\((.*?)\.ipynb\)", START_PATH.read_text("utf-8"))
    assert sorted(link_targets) == list(NOTEBOOKS)


def test_crowd_explorer_random_first_frame_scores_low():
    namespace = {}
    exec(read_notebook("explorers/crowd").cells[1].source, namespace)
    results = namespace["measure_crowd"](particles=100, outliers=20, noise=0.1)
    first_score, *_, last_score = results["persistent"].frames["collectiveness"]
    assert first_score < 0.1
    assert last_score > 0.5


def test_count_clipped_points_fixed_limits_counts_markers_outside():
    _, ax = cb.plots.panels()
    ax.scatter([0, 0.5, -0.5], [0, 0, 0])
    ax.set(xlim=(-0.4, 0.4), ylim=(-0.4, 0.4))
    assert count_clipped_points(ax) == 2


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_notebook_source_has_no_outputs_private_names_or_broken_links(name):
    notebook = read_notebook(name)
    nbformat.validate(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            assert not cell.outputs
            nodes = ast.walk(ast.parse(cell.source))
            attributes = [node.attr for node in nodes if isinstance(node, ast.Attribute)]
            assert not [attribute for attribute in attributes if re.match("_[a-z]", attribute)]
            assert not re.search(r"(from|import) crowdbench\.", cell.source)
        else:
            for link_target in re.findall(r"\]\((.*?)\)", cell.source):
                assert (NOTEBOOKS[name].parent / link_target).is_file()


def test_run_notebook_exception_in_redraw_fails():
    source = """
from crowdbench import plots, teach

@teach.live(n=(0, 3))
def plot_reciprocal(n=1):
    1 / n
    return plots.panels()[0]"""
    with pytest.raises(AssertionError, match=r"operate_widgets\(\).*ZeroDivisionError"):
        run_notebook(make_notebook(source))


@pytest.mark.parametrize(
    "source",
    ["interact(lambda n=1: 1 / n, n=(0, 3))", "b = Button(); b.on_click(lambda _: 1 / 0)"],
)
def test_operate_widgets_exception_suppressed_by_ipywidgets_fails(source, tmp_path):
    """Uses a shell without a kernel, as nbclient can hang on the Output widget of `interact`."""
    lines = [
        "import IPython",
        "IPython.InteractiveShell.instance()",
        INSTALL_HOOKS_SOURCE,
        "from ipywidgets import Button, interact",
        source,
        OPERATE_WIDGETS_SOURCE,
    ]
    environment = os.environ | {"JUPYTER_RUNTIME_DIR": str(tmp_path)}
    command = [sys.executable, "-c", "\n".join(lines)]
    process = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert re.search("callback failed: .*ZeroDivisionError", process.stderr), process.stderr


def test_video_or_tracks_track_file_is_measured_and_saved(tmp_path):
    table = simulate_track_table()
    table.rename(columns={"id": "fish no"}).to_csv(tmp_path / "my tracks.csv", index=False)
    parameters = {
        "track_file": str(tmp_path / "my tracks.csv"),
        "columns": {"id": "fish no"},
        "unit": "m",
        "fps": 25,
        "method": "mcc",
        "out": str(tmp_path / "out"),
    }
    notebook = run_notebook(read_notebook("own-data/video-or-tracks"), parameters=parameters)
    assert any(
        "<video" in html for c in notebook.cells for html in get_cell_outputs(c, "text/html")
    )
    assert any(re.match(r"\s+people\ngroup", text) for text in get_text_outputs(notebook))
    (result_directory,) = (tmp_path / "out").glob("my tracks-*")
    expected_score = cb.collectiveness(cb.Tracks(table), method="mcc").score
    assert read_saved_score(result_directory) == pytest.approx(expected_score)
    expected_groups = cb.track_groups(cb.Tracks(table, unit="m", fps=25))
    saved_groups = pd.read_csv(result_directory / "groups.csv")
    assert saved_groups.to_dict("list") == expected_groups.to_dict("list")


def test_video_or_tracks_inputs_with_same_name_keep_separate_results(tmp_path):
    """Runs only the cells that read, measure and save, without a kernel."""
    output_directory = tmp_path / "out"
    cells = read_notebook("own-data/video-or-tracks").cells
    imports, defaults, read, measure, *_, save = (c.source for c in cells if c.cell_type == "code")

    def run_and_save(track_file):
        namespace = {"groups": None}
        exec(f"{imports}\n{defaults}", namespace)
        namespace |= {"track_file": track_file, "method": "order", "out": str(output_directory)}
        exec(f"{read}\n{measure}\n{save}", namespace)

    run_and_save("")
    expected_scores = []
    # The third file overwrites the first, and is then measured a second time.
    for directory_name, seed in [("a", 0), ("b", 1), ("a", 2)]:
        table = simulate_track_table(seed)
        path = tmp_path / directory_name / "hall.csv"
        path.parent.mkdir(exist_ok=True)
        table.to_csv(path, index=False)
        run_and_save(str(path))
        expected_scores.append(cb.collectiveness(cb.Tracks(table), method="order").score)
    run_and_save(str(path))

    saved_scores = [read_saved_score(directory) for directory in output_directory.glob("hall-*")]
    assert sorted(saved_scores) == pytest.approx(sorted(expected_scores))
    assert len(list(output_directory.glob("simulated-example-*/frames.csv"))) == 1


def test_class_walk_staggered_starts_and_clock_offset_recover_groups(tmp_path):
    names = ["otter", "heron", "Zoë $1$", "李明", "<b>wren", "mole"]
    table = cb.simulate.walks(sizes=[3, 3], seconds=200, rate=50).table
    for person_index, (_, samples) in enumerate(table.groupby("person")):
        start_delay = 2 * person_index
        clock_error = 20 if person_index == 0 else 0
        samples = samples[samples["time"] >= start_delay]
        samples = samples.assign(time=samples["time"] - start_delay)
        path = tmp_path / f"{names[person_index]}.zip"
        write_phyphox_export(path, samples, 1.7e9 + start_delay + clock_error)
    truth = pd.DataFrame({"person": names, "group": list("AAABBB")})
    truth.to_csv(tmp_path / "truth.csv", index=False)

    notebook = read_notebook("own-data/class-walk")
    notebook.cells.append(new_code_cell("(provenance, float(evaluate.placed_correctly(groups)))"))
    parameters = {"folder": str(tmp_path), "offsets": {"otter": -20}, "start": 10}
    executed_notebook = run_notebook(notebook, parameters=parameters)
    assert "('real', 1.0)" in get_text_outputs(executed_notebook)
    assert not get_stream_texts(executed_notebook.cells, "stderr")
