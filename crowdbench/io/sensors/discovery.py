"""Traversal of directories and zip archives, which finds and names each person's data."""

from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from crowdbench.core.errors import InputError, prefix_errors_with
from crowdbench.core.messages import format_truncated_list
from crowdbench.core.recording_validation import find_complete_rows
from crowdbench.io.archives import (
    Entry,
    check_nesting_depth,
    check_path,
    is_archive,
    is_workbook,
    list_entries,
)
from crowdbench.io.containers import get_table_stem
from crowdbench.io.sensors.exports import (
    ACCELEROMETER_NAMES,
    OTHER_SENSOR_NAMES,
    find_export_files,
    get_table_name,
    group_named_sensors,
    is_export,
    read_export,
)
from crowdbench.io.sensors.options import ReaderOptions
from crowdbench.io.sensors.sensor_table import NotSensorDataError, SensorTable, read_sensor_table

MAX_RECORDING_ROWS = 200_000_000  # chosen
UNSUPPORTED_SUFFIXES = (".json", ".mat", ".gt3x", ".cwa", ".bin", ".phyphox")
UNSUPPORTED_FORMAT_MESSAGE = "this format is not supported. Export it as CSV."


class _SkippedFile(NamedTuple):
    name: str
    error_message: str


class TableCollector:
    """Reads the sensor tables under one or more paths.

    Attributes
    ----------
    options
        The options with which every file is read.
    tables
        The table of each file or export, by the name that its path gives it.
    notes
        Sentences on the files that were skipped.
    truth_file
        The ``truth.csv`` at the top level, if there is one.
    """

    def __init__(self, options: ReaderOptions) -> None:
        self.options = options
        self.tables: dict[str, SensorTable] = {}
        self.notes: list[str] = []
        self.truth_file: Entry | None = None
        self._row_count = 0

    def read_path(self, path: Path, *, has_name_prefix: bool) -> None:
        """Read a file, directory or zip. If `has_name_prefix`, names start with that of `path`."""
        check_path(path)
        name = _get_stem(path.resolve())
        if path.is_dir() or is_archive(path):
            self._read_root_container(path, name, prefix=f"{name}/" if has_name_prefix else "")
            return
        if path.suffix.lower() in UNSUPPORTED_SUFFIXES:
            raise InputError(UNSUPPORTED_FORMAT_MESSAGE)
        table_name = get_table_name(path)
        if table_name in OTHER_SENSOR_NAMES:
            raise InputError(f"the file contains {table_name} data, not accelerometer data.")
        if table_name in ACCELEROMETER_NAMES or (path.parent / "meta" / "time.csv").is_file():
            table = read_export(find_export_files(list_entries(path.parent)), self.options, path)
            self._add_table(path.resolve().parent.name, table)
        else:
            self._add_table(name, read_sensor_table(path, self.options))

    def _read_root_container(self, path: Path, name: str, *, prefix: str) -> None:
        previous_table_count = len(self.tables)
        skipped_files = self._read_container(path, name, prefix=prefix, depth=0)
        if len(self.tables) == previous_table_count:
            if not skipped_files:
                raise InputError("found no table, such as a .csv or .xlsx file.")
            raise InputError(f"{skipped_files[0].name}: {skipped_files[0].error_message}")
        if skipped_files:
            file_names = format_truncated_list(file.name for file in skipped_files)
            self.notes.append(f"Skipped files without recognised acceleration: {file_names}.")

    def _read_container(
        self, container: Entry, name: str, *, prefix: str, depth: int
    ) -> list[_SkippedFile]:
        """Read a directory or zip recursively, and return the files without acceleration."""
        check_nesting_depth(depth)
        entries = list_entries(container)
        if is_export(export_files := find_export_files(entries)):
            self._add_table(name, read_export(export_files, self.options))
            return []
        skipped_files = [
            _SkippedFile(prefix + entry.name, UNSUPPORTED_FORMAT_MESSAGE)
            for entry in entries
            if entry.name.lower().endswith(UNSUPPORTED_SUFFIXES)
        ]
        entries = [e for e in entries if _is_container(e) or get_table_name(e) is not None]
        is_wrapper = len(entries) == 1  # a single entry adds no level to the names
        previous_table_count = len(self.tables)
        for person, files in group_named_sensors(entries).items():
            self._add_table(prefix + normalize("NFC", person), read_export(files, self.options))
            entries = [entry for entry in entries if entry not in files.values()]
        for entry in entries:
            entry_name = name if is_wrapper and prefix else prefix + _get_stem(entry)
            with prefix_errors_with(entry.name):
                if _is_container(entry):
                    entry_prefix = prefix if is_wrapper else f"{entry_name}/"
                    skipped_files += self._read_container(
                        entry, entry_name, prefix=entry_prefix, depth=depth + 1
                    )
                elif get_table_name(entry) == "truth" and not prefix:
                    self.truth_file = entry
                else:
                    try:
                        self._add_table(entry_name, read_sensor_table(entry, self.options))
                    except NotSensorDataError as error:
                        skipped_files.append(_SkippedFile(prefix + entry.name, str(error)))
        if is_workbook(container) and len(self.tables) == previous_table_count + 1:
            _, table = self.tables.popitem()  # the name of the only sheet is not the person's
            self._row_count -= len(table.data)
            self._add_table(name, table)
        return skipped_files

    def _add_table(self, name: str, table: SensorTable) -> None:
        if name in self.tables:
            raise InputError(f"two files or directories are named {name!r}. Remove or rename one.")
        if not find_complete_rows(table.data).any():
            raise InputError("no row has a time and an acceleration.")
        self.tables[name] = table
        self._row_count += len(table.data)
        if self._row_count > MAX_RECORDING_ROWS:
            raise InputError(
                f"the row count {self._row_count:,} exceeds the maximum of {MAX_RECORDING_ROWS:,}."
            )


def _is_container(entry: Entry) -> bool:
    return entry.is_dir() or is_archive(entry)


def _get_stem(entry: Entry) -> str:
    """Return the name of `entry` without the suffix of an archive or a table."""
    stem = entry.name.rpartition(".")[0] if is_archive(entry) else get_table_stem(entry)
    return normalize("NFC", stem or entry.name)  # macOS stores accents as combining characters
