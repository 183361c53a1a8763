"""Conversion of a sweep's outcomes to its tables and its record."""

from functools import cache
from pathlib import Path

import pandas as pd

from crowdbench.core.errors import InputError, format_error
from crowdbench.core.options import serialize_option
from crowdbench.io.checksums import get_versions, hash_source_code
from crowdbench.workbench.fingerprints import is_builtin
from crowdbench.workbench.sweep.inputs import format_cell
from crowdbench.workbench.sweep.keys import SweepKeys
from crowdbench.workbench.sweep.plan import Plan
from crowdbench.workbench.sweep.result import FORMAT_VERSION, Sweep
from crowdbench.workbench.sweep.summary import summarize_runs
from crowdbench.workbench.sweep.tasks import Outcomes


def build_sweep(
    plan: Plan, keys: SweepKeys, outcomes: Outcomes, computed: int, source_path: Path | None
) -> Sweep:
    """Return the result of `plan` from the `outcomes` of its runs, `computed` of them new."""
    grid_keys = list(dict.fromkeys(key for variant in plan.variants for key in variant.grid_values))
    runs, details = _tabulate_runs(plan, keys, outcomes, grid_keys)
    scalar_metrics = {
        label: metric for label, metric in plan.metrics.items() if label not in details
    }
    successes = [outcome for outcome in outcomes.values() if "value" in outcome]
    data_types = {"simulated" if outcome["simulated"] else "real" for outcome in successes}
    inputs = zip(plan.inputs, keys.input_checksums, strict=True)
    record = {
        "format": FORMAT_VERSION,
        "name": plan.experiment.name,
        "description": plan.experiment.description,
        "task": plan.family_name,
        "data": " and ".join(sorted(data_types)) or "no",
        "source": serialize_option(plan.source),
        "read": plan.experiment.read,
        "seeds": plan.experiment.seeds,
        "inputs": [item.columns | {"checksum": checksum} for item, checksum in inputs],
        "variants": {
            variant.name: serialize_option({"method": variant.function, **variant.options})
            for variant in plan.variants
        },
        "baseline": plan.baseline,
        "swept": grid_keys,
        "metrics": serialize_option(scalar_metrics),
        "across": serialize_option(plan.across_metrics),
        "versions": get_versions(),
        "code": hash_source_code(),
    }

    @cache
    def get_summary() -> pd.DataFrame:
        try:
            return summarize_runs(runs, plan.baseline, list(scalar_metrics), plan.across_metrics)
        except (Exception, SystemExit) as error:
            raise InputError(f"across: {format_error(error)}") from error

    if not all(map(is_builtin, plan.across_metrics.values())):
        get_summary()  # a plug-in runs in the project's directory
    return Sweep(runs, details, record, computed, get_summary, source_path)


def _tabulate_runs(
    plan: Plan, keys: SweepKeys, outcomes: Outcomes, grid_keys: list[str]
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """Return the table of runs, and the concatenated tables of each metric that returns one."""
    rows = []
    detail_tables: dict[str, list[pd.DataFrame]] = {}
    for (input_index, variant_index), run_keys in keys.by_run.items():
        variant = plan.variants[variant_index]
        identity = plan.inputs[input_index].columns | {
            "variant": variant.name,
            "method": variant.method_label,
            **dict.fromkeys(grid_keys),
            **{key: format_cell(value) for key, value in variant.grid_values.items()},
        }
        run_outcomes = {label: outcomes[key] for label, key in run_keys.items()}
        values = {label: o.get("value", float("nan")) for label, o in run_outcomes.items()}
        for label, value in values.items():
            if isinstance(value, pd.DataFrame):
                table = pd.DataFrame(identity | dict(value), value.index)
                detail_tables.setdefault(label, []).append(table)
        messages = {
            field: next((o[field] for o in run_outcomes.values() if o.get(field)), "")
            for field in ("note", "error")
        }
        rows.append(identity | values | messages)
    details = {label: pd.concat(parts, ignore_index=True) for label, parts in detail_tables.items()}
    return pd.DataFrame(rows).drop(columns=list(details)), details
