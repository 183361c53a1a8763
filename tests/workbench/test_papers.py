"""Every notebook of ``crowdbench reproduce`` as shipped, and the results that the docs state."""

import re
from pathlib import Path

import nbformat
import pandas as pd
import pytest

import crowdbench as cb
from crowdbench.core.paths import get_bundled_directory

ROOT = Path(__file__).parents[2]
CLAIM_KEY = ["paper", "figure", "claim"]
PAPERS = ["li2016", "roggen2011"]
VERDICTS = [
    "reproduced",
    "calibrated",
    "specification-dependent",
    "inconclusive",
    "not reproduced",
    "stand-in",
]
# Update a row only with a reason: it is the published result of this project.
EXPECTED_CLAIMS = pd.read_csv(Path(__file__).with_name("expected_claims.csv"), index_col=CLAIM_KEY)


def get_readme_numbers(row_title):
    """Return the numbers in one row of the README's table of headline results."""
    readme = (ROOT / "README.md").read_text("utf-8")
    cell = re.search(rf"^\| \[{row_title}\]\(.*?\) \|(.*)\|$", readme, re.MULTILINE)[1]
    return [float(number) for number in re.findall(r"\d+(?:\.\d+)?", cell)]


def has_real_data():
    return not any(cb.datasets.verify(name)[1] for name in cb.datasets.names())


def assert_figures_exist(output_directory):
    file_names = {path.name for path in output_directory.glob("figures/*")}
    for paper, figure_count in [("li2016", 16), ("roggen2011", 7)]:
        for number in range(1, figure_count + 1):
            for suffix in ("png", "pdf", "csv"):
                assert f"{paper}-fig{number:02}.{suffix}" in file_names


def assert_no_warnings(output_directory):
    for path in output_directory.glob("notebooks/*.ipynb"):
        for cell in nbformat.read(path, 4).cells:
            for output in cell.get("outputs", []):
                assert "Warning:" not in output.get("text", ""), path.name


def assert_claims_match(output_directory):
    claims = pd.read_csv(output_directory / "claims.csv", index_col=CLAIM_KEY)
    expected = EXPECTED_CLAIMS
    if has_real_data():
        assert list(claims.index) == list(expected.index)
    else:
        expected = expected[expected["data"] == "simulated"]
    claims = claims.loc[expected.index]
    assert claims["verdict"].to_dict() == expected["verdict"].to_dict()
    assert claims["origin"].to_dict() == expected["origin"].to_dict()
    # Video codecs differ between platforms, so a value may move by a quarter of its interval.
    tolerance = ((expected["high"] - expected["low"]) / 4).fillna(0) + 0.005
    error = (claims["our_value"] - expected["our_value"]).abs()
    assert not list(expected.index[~(error <= tolerance)])


def assert_conclusions_match(output_directory):
    """Each paper has four to six conclusions, and the manual lists each with its verdict."""
    conclusions = pd.read_csv(output_directory / "conclusions.csv")
    assert conclusions["paper"].value_counts()[PAPERS].between(4, 6).all()
    manual = (ROOT / "docs/reproducing.md").read_text("utf-8")
    for row in conclusions.itertuples():
        direction = f", {row.direction}" if row.verdict == "stand-in" else ""
        assert f"| {row.conclusion} | `{row.verdict}`{direction} |" in manual


def assert_headlines_match(output_directory):
    def read_table(name):
        return pd.read_csv(output_directory / f"tables/{name}.csv", index_col=0)

    ratios = read_table("persistent-outlier-grid")["ratio"]
    expected = pytest.approx([len(ratios), ratios.median(), ratios.max()], abs=0.006)
    assert get_readme_numbers("Simulated outliers") == expected

    simulated_ratio, real_ratio = get_readme_numbers("Walking groups")
    window_error = read_table("multiscale-simulated").iloc[0].str.split().str[0].astype(float)
    ratio = window_error["multiscale"] / window_error["roggen"]
    assert ratio == pytest.approx(simulated_ratio, abs=0.006)
    if not has_real_data():
        return
    held_out = read_table("multiscale-real").loc["held out"].set_index("method")
    window_error = held_out["Daily and Sports: error"]
    ratio = window_error["multiscale"] / window_error["roggen"]
    assert ratio == pytest.approx(real_ratio, abs=0.006)

    scores = read_table("track-groups-scores").loc["pairwise F1"].set_index(["people", "method"])
    (stated_f1,) = re.findall(r"pairwise F1 of (0\.\d+)", (ROOT / "README.md").read_text("utf-8"))
    assert scores["mean"]["all", "learnt"] == pytest.approx(float(stated_f1), abs=0.006)


def test_reproduce_gives_the_published_results(tmp_path, cli):
    """One test, so that the notebooks run once however the tests are distributed."""
    process = cli("reproduce", cwd=tmp_path)
    assert process.returncode == 0, process.stderr
    assert_figures_exist(tmp_path / "results")
    assert_claims_match(tmp_path / "results")
    assert_conclusions_match(tmp_path / "results")
    assert_headlines_match(tmp_path / "results")
    assert_no_warnings(tmp_path / "results")


def read_leaderboard_row(dataset):
    """Return the values of `persistent`, RTS and MCC in the manual's leaderboard."""
    manual = (ROOT / "docs/benchmark.md").read_text("utf-8")
    cells = re.search(rf"^\| all {dataset} \|.*", manual, re.MULTILINE)[0].split("|")
    return [float(cell.split()[0]) for cell in cells[5:8]]


# Video codecs differ between platforms, which may swap two clips.
@pytest.mark.parametrize(
    ("task", "dataset", "readme_index", "tolerance"),
    [
        ("rated-clips", "rated-clips", 0, 0.02),
        ("regimes", "juelich-regimes", 3, 0.006),
        ("pixels", "annotated-people", 6, 0.015),
    ],
)
def test_benchmark_gives_the_published_results(task, dataset, readme_index, tolerance):
    published_values = read_leaderboard_row(dataset)
    assert get_readme_numbers("Real clips")[readme_index:][:3] == published_values
    if not has_real_data():
        pytest.skip("The data sets are unavailable.")
    summary = cb.run_benchmark([task], methods=["persistent"], jobs=1).summary
    assert summary["value"].iloc[0] == pytest.approx(published_values[0], abs=tolerance)


def test_docs_state_the_expected_verdict_counts():
    def count_verdicts(query):
        verdicts = EXPECTED_CLAIMS.query(query)["verdict"]
        return verdicts.value_counts().reindex(VERDICTS, fill_value=0).tolist()

    paper_counts = count_verdicts("origin == 'paper'")
    assert get_readme_numbers("The papers' claims")[-7:] == [sum(paper_counts), *paper_counts]
    manual = (ROOT / "docs/reproducing.md").read_text("utf-8")
    for title, query in [
        ("Li 2016", "origin == 'paper' and paper == 'li2016'"),
        ("Roggen 2011", "origin == 'paper' and paper == 'roggen2011'"),
        ("Our own checks", "origin == 'ours'"),
    ]:
        assert f"| {title} | {' | '.join(map(str, count_verdicts(query)))} |" in manual


def test_notebooks_are_committed_without_outputs():
    paths = [
        path
        for path in get_bundled_directory("notebooks").rglob("*.ipynb")
        if "checkpoint" not in path.name
    ]
    assert paths
    for path in paths:
        assert not any(cell.get("outputs") for cell in nbformat.read(path, 4).cells), path
