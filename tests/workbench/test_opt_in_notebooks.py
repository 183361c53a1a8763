"""The notebooks that ``crowdbench reproduce`` runs only by name, at their smallest size."""

import pandas as pd


def run_notebook(command, name, **parameters):
    assignments = [f"--parameter={key}={value}" for key, value in parameters.items()]
    process = command("reproduce", name, *assignments)
    assert process.returncode == 0, process.stderr
    return lambda table_name: pd.read_csv(f"results/tables/{name}-{table_name}.csv")


def test_regime_study_two_runs_have_their_regimes_patterns(command, dataset):
    dataset("juelich")
    dataset("juelich-regimes")
    read_table = run_notebook(command, "regime-study", run_filter="bottleneck|uo-050")
    assert read_table("runs")["pattern"].tolist() == ["congested", "one_way"]


def test_description_accuracy_smallest_parameters_writes_its_tables(command, dataset):
    for name in ["juelich", "juelich-regimes", "motionsense"]:
        dataset(name)
    read_table = run_notebook(
        command,
        "description-accuracy",
        interval_seeds=1,
        rendered_seeds=1,
        motions='["lanes"]',
        run_filter="uo-050",
    )
    assert len(read_table("intervals")) == 10
    assert read_table("rendered")["pattern"].tolist() == ["one_way"] * 2
    assert "queuing" in read_table("behaviours")["behaviour"].array
