"""The time to read each family of formats, beside `pandas.read_csv` on the same rows as CSV."""

import importlib.util
import sqlite3
import zipfile
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import crowdbench as cb
from tests.benchmarks.timing import compare_times, measure_growth, register_case
from tests.io.sensor_files import AXES, GRAVITY, START_TIME_S, format_actigraph
from tests.io.track_files import make_mot_boxes

ROW_COUNTS = (50_000, 500_000)
INDIVIDUAL_COUNT = 100
SAMPLE_RATE_HZ = 50
WORKBOOK_TEMPLATE = Path(__file__).parents[1] / "io/cases/tracks.xlsx"
SHEET_NAMESPACE = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"


def generate_tracks(row_count):
    """Return random walks that are all present in every frame, sorted by frame."""
    steps = np.random.default_rng(0).normal(
        size=(row_count // INDIVIDUAL_COUNT, INDIVIDUAL_COUNT, 2)
    )
    frames, ids = np.indices(steps.shape[:2]).reshape(2, -1) + 1
    x, y = (1000 + steps.cumsum(axis=0)).reshape(-1, 2).round(2).T
    return pd.DataFrame({"frame": frames, "id": ids, "x": x, "y": y})


def write_workbook(table, path):
    header = "".join(f'<c t="inlineStr"><is><t>{name}</t></is></c>' for name in table)
    row_template = '<row r="{0}">' + "".join(
        f'<c r="{letter}{{0}}"><v>{{{index}}}</v></c>' for index, letter in enumerate("ABCD", 1)
    )
    rows = (row_template.format(*row) for row in table.set_index(table.index + 2).itertuples())
    sheet_data = f'<sheetData><row r="1">{header}</row>{"</row>".join(rows)}</row></sheetData>'
    sheet = f'<worksheet xmlns="{SHEET_NAMESPACE}">{sheet_data}</worksheet>'
    with (
        zipfile.ZipFile(WORKBOOK_TEMPLATE) as template,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as workbook,
    ):
        for name in template.namelist():
            workbook.writestr(name, sheet if "sheet1" in name else template.read(name))


def write_hdf5(table, path):
    import h5py

    with h5py.File(path, "w") as file:
        file["trajectory"] = table.to_records(index=False)


def write_sqlite(table, path):
    with closing(sqlite3.connect(path)) as connection:
        table.to_sql("trajectory_data", connection, index=False)


def write_ndjson(table, path):
    table.to_json(path, orient="records", lines=True)


def write_wide_table(table, path):
    wide_table = table.pivot(index="frame", columns="id").sort_index(axis=1, level=1)
    wide_table.set_axis([f"{axis}{id}" for axis, id in wide_table], axis=1).to_csv(path)


def write_deeplabcut(table, path):
    points = table.assign(likelihood=0.99).pivot(index="frame", columns="id")
    points = points.sort_index(axis=1, level=1, sort_remaining=False)
    columns = [("net", f"a{id}", "body", name) for name, id in points]
    names = ["scorer", "individuals", "bodyparts", "coords"]
    points.columns = pd.MultiIndex.from_tuples(columns, names=names)
    points.rename_axis(None).to_csv(path)


def write_mot(table, path):
    make_mot_boxes(table).round(2).to_csv(path, index=False, header=False)


def write_supervision(table, path):
    x, y = table["x"], table["y"]
    boxes = pd.DataFrame({"x_min": x - 10, "y_min": y - 50, "x_max": x + 10, "y_max": y}).round(2)
    columns = {"tracker_id": table["id"], "class_name": "person", "frame_index": table["frame"]}
    boxes.assign(class_id=0, confidence=0.9, **columns).to_csv(path, index=False)


def generate_samples(row_count):
    """Return one person's ``time, x, y, z`` in m/s², on the Unix clock."""
    times = np.arange(row_count) / SAMPLE_RATE_HZ
    noise = np.random.default_rng(0).normal(size=(row_count, 3))
    signal = pd.DataFrame((noise + np.array([0, 0, GRAVITY])).round(4), columns=AXES)
    return signal.assign(time=START_TIME_S + times)[["time", *AXES]]


def format_timestamps(table, time_format):
    return pd.to_datetime(table["time"], unit="s").dt.round("ms").dt.strftime(time_format).str[:-3]


def write_phyphox_zip(table, path):
    column_names = ["Time (s)", *(f"Acceleration {axis} (m/s^2)" for axis in AXES)]
    table = table.assign(time=(table["time"] - START_TIME_S).round(2))
    compression = {"method": "zip", "archive_name": "Accelerometer.csv"}
    table.set_axis(column_names, axis=1).to_csv(path, index=False, compression=compression)


def write_sensor_logger(table, path):
    path.mkdir()
    nanoseconds = (table["time"] * 1000).round().astype(int) * 10**6
    table = table.assign(time=nanoseconds, seconds_elapsed=table.index / SAMPLE_RATE_HZ)
    table = table[["time", "seconds_elapsed", "z", "y", "x"]]
    table.assign(z=(table["z"] - GRAVITY).round(4)).to_csv(path / "Accelerometer.csv", index=False)
    table.assign(x=0, y=0, z=GRAVITY).to_csv(path / "Gravity.csv", index=False)


def write_actigraph(table, path):
    path.write_text(format_actigraph((table[AXES] / GRAVITY).round(3)))


def write_geneactiv(table, path):
    timestamps = format_timestamps(table, "%Y-%m-%d %H:%M:%S:%f")
    table = (table / GRAVITY).round(4).assign(time=timestamps, lux=0, button=0, temperature=31.6)
    preamble = "Device Type,GENEActiv\0\0\nTime Zone,GMT +00\n\n"
    path.write_text(preamble + table.to_csv(index=False, header=False))


def write_polar(table, path):
    columns = {"Phone timestamp": format_timestamps(table, "%Y-%m-%dT%H:%M:%S.%f")}
    columns["sensor timestamp [ns]"] = 6 * 10**17 + table.index * (10**9 // SAMPLE_RATE_HZ)
    for axis in AXES:
        columns[f"{axis.upper()} [mg]"] = (1000 * table[axis] / GRAVITY).astype(int)
    pd.DataFrame(columns).to_csv(path, index=False, sep=";")


def write_wisdm(table, path):
    nanoseconds = 5 * 10**12 + table.index * (10**9 // SAMPLE_RATE_HZ)
    table = table.assign(person=1, activity="Walking", time=nanoseconds)
    table = table[["person", "activity", "time", *AXES]]
    path.write_text(table.to_csv(index=False, header=False).replace("\n", ";\n"))


TRACK_WRITERS = {
    "workbook.xlsx": write_workbook,
    "sqlite.sqlite": write_sqlite,
    "ndjson.ndjson": write_ndjson,
    "wide.csv": write_wide_table,
    "deeplabcut.csv": write_deeplabcut,
    "mot.txt": write_mot,
    "supervision.csv": write_supervision,
} | ({"hdf5.h5": write_hdf5} if importlib.util.find_spec("h5py") else {})
SENSOR_WRITERS = {
    "phyphox.zip": write_phyphox_zip,
    "sensor-logger": write_sensor_logger,
    "actigraph.csv": write_actigraph,
    "geneactiv.csv": write_geneactiv,
    "polar.txt": write_polar,
    "wisdm.txt": write_wisdm,
    "workbook.xlsx": write_workbook,
}


def compare_formats(directory, reader, generate_table, writers):
    """Yield the time of `reader` for each of `writers`, and its growth."""
    tables = [generate_table(row_count) for row_count in ROW_COUNTS]
    baseline_path = directory / "baseline.csv"
    tables[-1].to_csv(baseline_path, index=False)
    read_baseline = partial(pd.read_csv, baseline_path)
    size = f"{ROW_COUNTS[-1]:,} rows"
    for file_name, write_file in writers.items():
        paths = [directory / f"{row_count}-{file_name}" for row_count in ROW_COUNTS]
        for table, path in zip(tables, paths, strict=True):
            write_file(table, path)
        read_small, read_large = (partial(reader, path) for path in paths)
        assert len(read_small().table) == ROW_COUNTS[0]
        work = f"`{reader.__name__}`: {Path(file_name).stem}"
        yield compare_times(work, size, read_large, read_baseline, repeats=2)
        yield measure_growth(work, f"to {size}", read_small, read_large, repeats=2)


@register_case
def time_track_formats(directory):
    yield from compare_formats(directory, cb.read_tracks, generate_tracks, TRACK_WRITERS)


@register_case
def time_sensor_formats(directory):
    yield from compare_formats(directory, cb.read_recording, generate_samples, SENSOR_WRITERS)
