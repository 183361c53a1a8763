"""``crowdbench measure``."""

from crowdbench.workbench.cli.track_inputs import create_command

OUTPUT_COLUMNS = ["method", "frames", "points", "collectiveness", "low", "high"]

measure_inputs = create_command(
    "MeasurementTask",
    lambda row: {name: getattr(row, name) for name in OUTPUT_COLUMNS},
    "Measure how collectively crowds move. Prints CSV; points is the mean number per frame, and "
    "low and high are a 95 % interval.",
)
