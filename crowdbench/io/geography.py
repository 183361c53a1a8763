"""Projection of latitude and longitude to a plane."""

import numpy as np
import pandas as pd

GEOGRAPHIC_NAMES = ["latitude", "longitude"]
EARTH_RADIUS_M = 6_371_000  # the mean radius
MAX_LATITUDE_DEG = 90
MAX_LONGITUDE_DEG = 360  # both -180 to 180 and 0 to 360 are in use


def project_geographic_coordinates(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` with latitude and longitude replaced by ``east, north`` in metres.

    The projection is equirectangular, with its origin at the median position.
    """
    if "latitude" not in table:
        return table
    coordinates = table[GEOGRAPHIC_NAMES]
    has_fix = coordinates.any(axis=1)  # receivers write 0, 0 without a fix
    is_in_range = coordinates.abs().le([MAX_LATITUDE_DEG, MAX_LONGITUDE_DEG]).all(axis=1)
    coordinates = coordinates.where(has_fix & is_in_range, axis=0)
    table = table.drop(columns=GEOGRAPHIC_NAMES)
    valid_coordinates = coordinates.dropna()
    if valid_coordinates.empty:
        return table
    origin = valid_coordinates.quantile(0.5, interpolation="lower")
    offsets_deg = (coordinates - origin + 180) % 360 - 180
    arc_lengths = np.radians(offsets_deg) * EARTH_RADIUS_M
    east = arc_lengths["longitude"].to_numpy() * np.cos(np.radians(origin["latitude"]))
    north = arc_lengths["latitude"].to_numpy()
    return table.assign(east=east, north=north)
