"""``crowdbench describe``."""

from crowdbench.workbench.cli.track_inputs import create_command

describe_inputs = create_command(
    "DescriptionTask",
    lambda row: row.values,
    "Name each crowd's pattern, and give its flows, speed and density. Prints CSV.",
)
