"""The signals of a phone in the pocket of a person who follows a route."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

from crowdbench.core.errors import InputError
from crowdbench.core.recording import STANDARD_GRAVITY, Recording
from crowdbench.core.recording_validation import AXES, SENSOR_COLUMNS
from crowdbench.simulate.routes import (
    ACTIVITIES,
    CADENCE_SPEED_EXPONENT,
    INTENSITY_SPEED_EXPONENT,
    ROUTE_RATE_HZ,
    Route,
    make_route_times,
    sample_smooth_noise,
)

Sensor = Literal["gyroscope", "heading", "position"]

DEFAULT_SAMPLE_RATE_HZ = 64  # Roggen et al. 2011
DEFAULT_LOG_SPEED_STD = 0.1  # calibrated to the paper's mean correlation within groups

# Measured on real walks with a phone in a pocket.
STEP_RATE_MEAN_HZ = 1.91
STEP_RATE_STD_HZ = 0.11
VERTICAL_AMPLITUDE_G = 0.83  # chosen to give the measured magnitude deviation of about 0.56 g

# All other values are chosen. A stride is two steps. The body axes are forward, lateral, vertical.
STRIDE_HARMONICS = np.array([1, 2, 4, 6], np.float32)
HARMONIC_AMPLITUDES = np.array(  # relative, by body axis and harmonic
    [[0.3, 0.5, 0.25, 0.1], [0.35, 0.1, 0.1, 0.05], [0.35, 1.0, 0.5, 0.25]]
)
VERTICAL_AXIS = 2
HARMONIC_LOG_AMPLITUDE_STD = 0.25
PERSON_LOG_AMPLITUDE_STD = 0.15
SPEED_NOISE_SIGMA_S = 1.5
STEP_INTENSITY_STD = 0.08  # the relative variation between steps
STEP_INTENSITY_SIGMA_S = 0.25
ACCELEROMETER_NOISE_STD_M_PER_S2 = 0.05
HEADING_NOISE_STD_RAD = 0.1
HEADING_NOISE_SIGMA_S = 1
THIGH_SWING_RAD_PER_S = np.array([[0.3], [1.5], [0.4]])  # amplitudes by body axis
GYROSCOPE_NOISE_STD_RAD_PER_S = 0.02
POSITION_NOISE_STD_M = 3  # as in satellite positioning
POSITION_NOISE_SIGMA_S = 5


def record_routes(
    routes: Sequence[Route],
    rng: np.random.Generator,
    *,
    sample_rate_hz: float = DEFAULT_SAMPLE_RATE_HZ,
    log_speed_std: float = DEFAULT_LOG_SPEED_STD,
    sensors: Sequence[Sensor] = (),
) -> Recording:
    """Return the recording, at `sample_rate_hz`, of one person on each of `routes`.

    It has acceleration, the columns of `sensors`, and the true ``activity`` and ``group``.
    `log_speed_std` is the relative fluctuation of each person's speed.
    """
    duration_s = len(routes[0].intensity) / ROUTE_RATE_HZ
    time = np.arange(np.ceil(duration_s * sample_rate_hz)) / sample_rate_hz
    min_sample_count = 2 if sensors else 1  # the gyroscope differentiates the heading
    if len(time) < min_sample_count:
        raise InputError(
            f"rate={sample_rate_hz:g} gives {len(time)} samples in {duration_s:g} seconds; "
            f"the minimum is {min_sample_count}."
        )
    signal_names = AXES + [name for sensor in sensors for name in SENSOR_COLUMNS[sensor]]
    signals = {name: np.empty((len(routes), len(time)), np.float32) for name in signal_names}
    for person_index, person_rng in enumerate(rng.spawn(len(routes))):
        person_signals = _simulate_signals(
            routes[person_index], time, log_speed_std, person_rng, has_all_sensors=bool(sensors)
        )
        for name, values in signals.items():
            values[person_index] = person_signals[name]

    route_indices = (time * ROUTE_RATE_HZ).astype(int)
    activities = np.array([route.activity for route in routes], np.int16)[:, route_indices]
    groups = np.array([route.group for route in routes]).astype(np.int16)[:, route_indices]
    person_names = [f"S{index + 1}" for index in range(len(routes))]
    columns = {
        "person": pd.Categorical(person_names, person_names).repeat(len(time)),
        "time": np.tile(time, len(routes)),
        **{name: values.ravel() for name, values in signals.items()},
        "activity": pd.Categorical.from_codes(activities.ravel(), ACTIVITIES),
        "group": groups.ravel(),
    }
    return Recording(pd.DataFrame(columns, copy=False), simulated=True)


def _simulate_signals(
    route: Route,
    time: np.ndarray,
    log_speed_std: float,
    rng: np.random.Generator,
    *,
    has_all_sensors: bool,
) -> dict[str, np.ndarray]:
    """Return one person's signals at `time`, by column name."""
    intensity, stride_phase = _simulate_gait(route, time, log_speed_std, rng)
    body_acceleration = _simulate_body_acceleration(intensity, stride_phase, rng)
    body_to_sensor = Rotation.from_quat(rng.normal(size=4)).as_matrix()  # uniformly random
    unit_noise = rng.standard_normal(body_acceleration.shape, np.float32)
    noise = ACCELEROMETER_NOISE_STD_M_PER_S2 * unit_noise
    signals = dict(zip(AXES, body_to_sensor @ body_acceleration + noise, strict=True))
    if not has_all_sensors:
        return signals

    heading = _measure_series(
        route.heading, time, HEADING_NOISE_STD_RAD, HEADING_NOISE_SIGMA_S, rng
    )
    angular_velocity = intensity * THIGH_SWING_RAD_PER_S * np.sin(stride_phase)
    angular_velocity[VERTICAL_AXIS] += np.gradient(heading, time)
    angular_velocity += rng.normal(0, GYROSCOPE_NOISE_STD_RAD_PER_S, angular_velocity.shape)
    signals.update(zip(SENSOR_COLUMNS["gyroscope"], body_to_sensor @ angular_velocity, strict=True))
    signals["heading"] = heading % (2 * np.pi)
    for name, coordinate in (("east", route.east), ("north", route.north)):
        signals[name] = _measure_series(
            coordinate, time, POSITION_NOISE_STD_M, POSITION_NOISE_SIGMA_S, rng
        )
    return signals


def _simulate_gait(
    route: Route, time: np.ndarray, log_speed_std: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return one person's intensity, and their stride phase in radians, at `time`."""
    sample_count = len(route.intensity)
    speed_noise = sample_smooth_noise(sample_count, SPEED_NOISE_SIGMA_S, rng)
    speed_ratio = np.exp(log_speed_std * speed_noise)
    step_noise = sample_smooth_noise(sample_count, STEP_INTENSITY_SIGMA_S, rng)
    step_variation = 1 + STEP_INTENSITY_STD * step_noise
    intensity = route.intensity * speed_ratio**INTENSITY_SPEED_EXPONENT * step_variation

    base_stride_rate_hz = rng.normal(STEP_RATE_MEAN_HZ, STEP_RATE_STD_HZ) / 2
    stride_rate_hz = base_stride_rate_hz * route.cadence * speed_ratio**CADENCE_SPEED_EXPONENT
    stride_count = np.cumsum(stride_rate_hz) / ROUTE_RATE_HZ
    stride_phase = 2 * np.pi * (_resample_series(stride_count, time) % 1)
    return _resample_series(intensity, time), stride_phase.astype(np.float32)


def _simulate_body_acceleration(
    intensity: np.ndarray, stride_phase: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return the acceleration in m/s² by body axis: gravity and a random Fourier series."""
    shape = HARMONIC_AMPLITUDES.shape
    amplitudes = HARMONIC_AMPLITUDES * rng.lognormal(0, HARMONIC_LOG_AMPLITUDE_STD, shape)
    coefficients = amplitudes * np.exp(2j * np.pi * rng.random(shape))
    person_factor = rng.lognormal(0, PERSON_LOG_AMPLITUDE_STD)
    vertical_amplitude = VERTICAL_AMPLITUDE_G * STANDARD_GRAVITY * person_factor
    coefficients *= vertical_amplitude / np.linalg.norm(coefficients[VERTICAL_AXIS])
    angles = STRIDE_HARMONICS[:, None] * stride_phase
    waveform = coefficients.real @ np.cos(angles) + coefficients.imag @ np.sin(angles)
    acceleration = intensity * waveform
    acceleration[VERTICAL_AXIS] += STANDARD_GRAVITY
    return acceleration


def _measure_series(
    series: np.ndarray,
    time: np.ndarray,
    noise_std: float,
    noise_sigma_s: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Add smooth noise to a route's `series`, and resample it at `time`."""
    noise = noise_std * sample_smooth_noise(len(series), noise_sigma_s, rng)
    return _resample_series(series + noise, time)


def _resample_series(series: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Interpolate a route's `series` linearly at `time`."""
    return np.interp(time, make_route_times(len(series) / ROUTE_RATE_HZ), series)
