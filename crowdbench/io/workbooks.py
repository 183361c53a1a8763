"""Conversion of a workbook's sheets to CSV, so that it is read like an archive of tables."""

import csv
import io
import re
import zipfile

from python_calamine import CalamineWorkbook

from crowdbench.core.errors import InputError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
# Both are chosen. A sheet is held as a dense grid, of about 100 bytes per cell.
MAX_WORKBOOK_BYTES = 500 * 10**6  # unpacked
MAX_SHEET_CELLS = 20_000_000
CELL_COLUMN_PATTERN = re.compile(rb'c r="([A-Z]{1,3})\d')
ROW_NUMBER_PATTERN = re.compile(rb'row r="(\d{1,9})"')


def convert_workbook(content: bytes) -> zipfile.ZipFile:
    """Return a zip archive with a CSV file for each non-empty sheet of the workbook `content`."""
    sheet_texts = {}
    try:
        _check_workbook_limits(content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            if rows := sheet.to_python(skip_empty_area=False):
                text = io.StringIO()
                csv.writer(text).writerows(map(_convert_whole_numbers, rows))
                sheet_texts[name] = text.getvalue()
    except InputError, KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # a panic in the Rust library is not an `Exception`
        cause = " ".join(str(error).split())
        raise InputError(
            f"the workbook is corrupt or encrypted ({cause}). Export it as CSV."
        ) from None
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, sheet_text in sheet_texts.items():
            archive.writestr(f"{name}.csv", sheet_text)
    return zipfile.ZipFile(buffer)


def _convert_whole_numbers(row: list) -> list:
    """Write 7 for 7.0, because a workbook stores every number as a float, including a name."""
    return [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]


def _check_workbook_limits(content: bytes) -> None:
    """Check a zipped workbook before it is parsed. An ``.xls`` sheet has 2**24 cells at most."""
    is_zipped = content.startswith(b"PK")
    archive = zipfile.ZipFile(io.BytesIO(content)) if is_zipped else None
    members = archive.infolist() if archive else []
    byte_count = max(len(content), sum(member.file_size for member in members))
    if byte_count > MAX_WORKBOOK_BYTES:
        raise InputError(
            f"the workbook unpacks to {byte_count / 1e6:,.0f} MB; the maximum is "
            f"{MAX_WORKBOOK_BYTES / 1e6:g} MB. Save it as CSV."
        )
    for member in members:
        if archive and "worksheets/" in member.filename:
            with archive.open(member) as file:
                _check_cell_count(file.read(member.file_size + 1))


def _check_cell_count(sheet_xml: bytes) -> None:
    row_count = max(map(int, ROW_NUMBER_PATTERN.findall(sheet_xml)), default=0)
    column_names = {match[1] for match in CELL_COLUMN_PATTERN.finditer(sheet_xml)}
    last_column = max(column_names, key=lambda name: (len(name), name), default=b"")
    column_count = 0
    for letter in last_column:
        column_count = 26 * column_count + letter - ord("A") + 1
    if row_count * column_count > MAX_SHEET_CELLS:
        raise InputError(
            f"a sheet extends to {last_column.decode()}{row_count}; the maximum is "
            f"{MAX_SHEET_CELLS:,} cells. Delete any stray cells, or save it as CSV."
        )
