"""The messages of ``crowdbench groups``, and the files of its ``--out``."""

from pathlib import Path
from typing import Any

import yaml

from crowdbench.core.errors import InputError
from crowdbench.core.messages import format_truncated_list
from crowdbench.io.output import OutputDirectory, format_csv
from crowdbench.io.provenance import describe_input, is_same_input
from crowdbench.wearable.api import Groups

GROUP_FILES = (
    "overall.csv",
    "timeline.csv",
    "pairs.csv",
    "links.csv",
    "episodes.csv",
    "people.csv",
    "groups.png",
    "settings.yaml",
)
DISPARITY_DECIMALS = 5
MIN_REPORTED_EPISODE_S = 30  # chosen
MAX_TEMPORARY_FRACTION = 0.6  # chosen: of the time that a group's members recorded
MAX_REPORTED_GROUP_COUNT = 20


def format_episodes(groups: Groups) -> list[str]:
    """Return a sentence on each group that exists for only a part of its members' recordings."""
    spans = groups.recording.spans.set_index("person")
    episodes = groups.episodes.assign(seconds=lambda table: table["end"] - table["start"])
    episodes = episodes[episodes["seconds"] >= MIN_REPORTED_EPISODE_S]
    sentences = []
    for label, rows in episodes.groupby("group"):
        people = rows["person"].unique()
        recorded_seconds = spans.loc[people, "end"].min() - spans.loc[people, "start"].max()
        seconds = rows["seconds"].sum() / len(people)
        if seconds < MAX_TEMPORARY_FRACTION * (recorded_seconds - groups.comparison.w2):
            start = rows["start"].min() - groups.recording.start
            end = rows["end"].max() - groups.recording.start
            sentences.append(
                f"Group {label} ({format_truncated_list(people)}) is together for {seconds:.0f} of "
                f"{recorded_seconds:.0f} s, between {start:.0f} s and {end:.0f} s."
            )
    omitted_count = len(sentences) - MAX_REPORTED_GROUP_COUNT
    if omitted_count > 0:
        sentences[-omitted_count:] = [f"--out lists {omitted_count} more in episodes.csv."]
    return sentences


def save_groups(
    groups: Groups, out: Path, inputs: list[Path], read_options: dict[str, Any]
) -> None:
    """Write `groups` to `out`, replacing only an earlier result of the same `inputs`."""
    directory = OutputDirectory(out)
    if not _can_replace_result(directory, groups, inputs):
        raise InputError(f"{out} holds the result of another input. Choose another directory.")
    settings = {
        "inputs": [describe_input(path, out) for path in inputs],
        "method": groups.method,
        "parameters": groups.parameters,
        "reading": read_options,
        "notes": list(groups.notes),
    }
    with directory.replace_files(GROUP_FILES) as staging:
        staging.write("timeline.csv", groups.membership)
        staging.write("overall.csv", groups.overall)
        staging.write("links.csv", groups.links)
        staging.write("episodes.csv", groups.episodes)
        staging.write("people.csv", groups.recording.spans)
        if not groups.is_large:
            staging.write("pairs.csv", groups.pairs.round({"disparity": DISPARITY_DECIMALS}))
        staging.write("groups.png", groups.plot())
        staging.write("settings.yaml", yaml.safe_dump(settings))


def _can_replace_result(directory: OutputDirectory, groups: Groups, inputs: list[Path]) -> bool:
    """Return whether `directory` holds no result, or one whose inputs are all among `inputs`."""
    if not directory.owns("settings.yaml"):
        return True
    settings = yaml.safe_load((directory.path / "settings.yaml").read_bytes())
    if "inputs" not in settings:  # format 1 identifies its input only by the people's spans
        stored_spans = (directory.path / "people.csv").read_text("utf-8")
        return stored_spans == format_csv(groups.recording.spans)
    return all(
        any(is_same_input(path, stored_input, directory.path) for path in inputs)
        for stored_input in settings["inputs"]
    )
