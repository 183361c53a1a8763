"""The content of small sensor files: one synthetic signal in the layout of each real export."""

import csv
import gzip
import io
import zipfile

import numpy as np
import pandas as pd

GRAVITY = 9.80665  # m/s²
AXES = ["x", "y", "z"]
START_TIME_S = 1_718_366_400  # 2024-06-14 12:00 UTC
TIMES = np.arange(400) / 50
DATETIMES = pd.Series(pd.to_datetime(START_TIME_S * 1000 + 20 * np.arange(400), unit="ms"))
SIGNAL = pd.DataFrame(
    {"x": np.sin(12 * TIMES), "y": 2 * np.cos(12 * TIMES), "z": GRAVITY + np.sin(7 * TIMES)}
)
SIGNAL_WITHOUT_GRAVITY = SIGNAL - [0, 0, GRAVITY]
PERSON_TABLE = SIGNAL.assign(time=TIMES)[["time", *AXES]]
PERSON_TABLE_IN_G = PERSON_TABLE.assign(**(SIGNAL / GRAVITY))
LONG_TABLE = pd.concat(
    [PERSON_TABLE.assign(person=name) for name in ("ann", "bob")], ignore_index=True
)


def format_csv(table, **options):
    return table.to_csv(index=False, **options)


def format_times(time_format):
    return DATETIMES.dt.strftime(time_format)


def make_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def prefix_paths(directory, files):
    return {f"{directory}/{name}": content for name, content in files.items()}


def make_phyphox_export(later_events=""):
    column_names = ["Time (s)", *(f"Acceleration {axis} (m/s^2)" for axis in AXES)]
    header = '"event","experiment time","system time","system time text"\n'
    start_event = f'"START",0.0E0,{START_TIME_S},"1999-01-01 00:00:00 UTC+02:00"\n'
    return {
        "Accelerometer.csv": format_csv(PERSON_TABLE.set_axis(column_names, axis=1)),
        "meta/time.csv": header + start_event + later_events,
    }


def format_sensor_logger(signal):
    nanoseconds = DATETIMES.astype("datetime64[ns]").astype("int64")
    table = signal.assign(time=nanoseconds, seconds_elapsed=TIMES)
    return format_csv(table[["time", "seconds_elapsed", "z", "y", "x"]])


def format_sensorlog():
    columns = {
        "loggingTime(txt)": format_times("%Y-%m-%d 06:%M:%S.%f -0600"),
        "accelerometerTimestamp_sinceReboot(s)": 5000 + TIMES,
    }
    for axis in AXES:
        columns[f"accelerometerAcceleration{axis.upper()}(G)"] = SIGNAL[axis] / GRAVITY
    return format_csv(pd.DataFrame(columns))


def format_actigraph(signal, epoch="00:00:00"):
    preamble = (
        "------------ Data File Created By ActiGraph GT3X+ date format M/d/yyyy at 50 Hz ---\n"
        f"Start Time 12:00:00\nStart Date 6/14/2024\nEpoch Period (hh:mm:ss) {epoch}\n------\n"
    )
    table = signal.rename(columns=lambda axis: f"Accelerometer {axis.upper()}")
    return preamble + format_csv(table)


def format_geneactiv():
    preamble = "Device Type,GENEActiv\0\0\nTime Zone,GMT -04\n\n"
    timestamps = format_times("%Y-%m-%d 08:%M:%S:%f").str[:-3]
    table = PERSON_TABLE_IN_G.assign(time=timestamps, lux=0, button=0, temperature=31.6)
    return preamble + format_csv(table, header=False)


def assert_signal_equal(recording, start_time=0):
    """Assert that every person has `SIGNAL` at `TIMES` after `start_time`."""
    for _, samples in recording.table.groupby("person"):
        np.testing.assert_allclose(samples["time"] - start_time, TIMES, atol=1e-5)
        np.testing.assert_allclose(samples[AXES], SIGNAL, atol=1e-6)


PERSON_CSV = format_csv(PERSON_TABLE)
UNIX_TIME_CSV = format_csv(PERSON_TABLE.assign(time=TIMES + START_TIME_S))
EXPORTS = {  # each starts at START_TIME_S
    "phyphox": make_phyphox_export(),
    "phyphox zip": {"ann.zip": make_zip(make_phyphox_export())},
    "gzip": {"ann.csv.gz": gzip.compress(UNIX_TIME_CSV.encode())},
    "Sensor Logger, iOS": {
        "Accelerometer.csv": format_sensor_logger(SIGNAL_WITHOUT_GRAVITY),
        "Gravity.csv": format_sensor_logger(0 * SIGNAL + [0, 0, GRAVITY]),
    },
    "Sensor Logger, Android": {
        "Accelerometer.csv": format_sensor_logger(SIGNAL_WITHOUT_GRAVITY),
        "TotalAcceleration.csv": format_sensor_logger(SIGNAL),
    },
    "SensorLog": {"walk.csv": format_sensorlog()},
    "ActiGraph": {"walk.csv": format_actigraph(SIGNAL / GRAVITY)},
    "Axivity AX3": {
        "walk.csv": format_csv(PERSON_TABLE_IN_G.assign(time=TIMES + START_TIME_S), header=False)
    },
    "Axivity AX6": {
        "walk.csv": format_csv(
            PERSON_TABLE_IN_G.assign(time=DATETIMES, gyro_x=1.0, gyro_y=1.0, gyro_z=180.0),
            header=False,
            float_format="%.8f",
        )
    },
    "seven columns in m/s2": {
        "walk.csv": format_csv(
            PERSON_TABLE.assign(time=DATETIMES, gyro_x=1.0, gyro_y=1.0, gyro_z=1.0),
            header=False,
            float_format="%.8e",
            quoting=csv.QUOTE_ALL,
        )
    },
    "GENEActiv": {"walk.csv": format_geneactiv()},
}
