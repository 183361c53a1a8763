"""The true groups in a recording's ``truth.csv``."""

from unicodedata import normalize

import numpy as np
import pandas as pd

from crowdbench.core.errors import InputError, make_unknown_name_error
from crowdbench.core.labels import ALONE
from crowdbench.io.archives import Entry, read_content
from crowdbench.io.headers import Column
from crowdbench.io.tables import read_table, read_text

TRUTH_COLUMNS = {
    "person": Column("person", is_numeric=False),
    "group": Column("group", is_numeric=False),
    "start": Column("start", is_required=False),
    "end": Column("end", is_required=False),
}
DEFAULT_VALUES = {"person": "", "group": str(ALONE), "start": -np.inf, "end": np.inf}


def read_true_groups(truth_file: Entry, samples: pd.DataFrame) -> pd.Categorical:
    """Return the group in `truth_file` of each row of `samples`, or a missing value if unlisted.

    The file's ``start`` and ``end`` are seconds after the first sample, and ``end`` is exclusive.
    """
    truth = read_table(read_text(read_content(truth_file)), TRUTH_COLUMNS).data
    truth = truth.reindex(columns=list(TRUTH_COLUMNS)).fillna(DEFAULT_VALUES)
    truth["group"], group_names = pd.factorize(truth["group"].str.strip())

    rows_by_person = samples.groupby("person", observed=True).indices
    elapsed_times = (samples["time"] - samples["time"].min()).to_numpy()
    sample_codes = np.full(len(samples), -1)  # the categorical code of a missing value
    for line_number, person, group_code, start, end in truth.itertuples():
        rows = rows_by_person.get(normalize("NFC", person.strip()))
        if rows is None:
            error = make_unknown_name_error("person", person, rows_by_person)
            raise InputError(f"line {line_number}: {error}")
        person_times = elapsed_times[rows]
        is_in_interval = (person_times >= start) & (person_times < end)
        sample_codes[rows[is_in_interval]] = group_code
    return pd.Categorical.from_codes(sample_codes, group_names)
