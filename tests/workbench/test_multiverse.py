"""The multiverse runner, and the report that is built from its claims."""

from collections import Counter
from itertools import combinations
from urllib.parse import unquote

import pandas as pd
import pytest
from bs4 import BeautifulSoup

import crowdbench as cb
from crowdbench.workbench.notebooks.runner import run_notebooks
from crowdbench.workbench.sweep.multiverse import list_combinations
from tests.workbench.notebook_files import write_notebook

EXPERIMENT = {
    "data": {"source": "sdp", "particles": 30, "frames": 3},
    "methods": ["mcc"],
    "seeds": 3,
}
CLAIMS_SOURCE = """
from functools import partial
import crowdbench as cb
findings = cb.Findings("mine")
claim = partial(findings.claim, 1, rule=cb.Rule.above(0), data="real")
curve = cb.estimate_specifications(lambda sign, unit: sign * unit, unit=[1, 2], sign=[1, -1])
claim("A <b>wins</b> (gain)", ours=curve, conclusion="First")
claim("A runs", ours=1, conclusion="First")
claim("B wins (gain)", ours=-1, basis="stand-in", conclusion="Second")
claim("C wins", ours=-1, origin="ours")
findings.plot_specifications("fig #1", ["A <b>", "B"], caption="Curves.", data="real", source="")
"""


def test_list_combinations_sample_is_orthogonal_and_starts_with_first_values():
    choices = {name: [0, 1, 2] for name in "abc"}
    sample = list_combinations(choices, 9)
    assert sample[0] == {"a": 0, "b": 0, "c": 0}
    for first, second in combinations(choices, 2):
        assert set(Counter((row[first], row[second]) for row in sample).values()) == {1}
    assert len(list_combinations(choices, 100)) == len(list_combinations(choices)) == 27


def test_run_multiverse_applies_each_choice_within_experiment_grid():
    experiment = EXPERIMENT | {"grid": {"data.noise": [0, 1]}}
    choices = {"k": [3, 9], "data.size": [2, 7]}
    multiverse = cb.run_multiverse(experiment, choices, labels={"data.size": "box size"})

    def get_scores(sweep, noise):
        return sweep.runs.loc[sweep.runs["data.noise"] == noise, "collectiveness"]

    curve = multiverse.estimate(get_scores, noise=[0, 1]).set_index(["k", "box size", "noise"])
    runs = [cb.simulate.sdp(30, frames=3, size=2, noise=1, seed=seed) for seed in range(3)]
    scores = [cb.collectiveness(tracks, method="mcc", k=9).score for tracks in runs]
    assert curve["value"].nunique() == 8
    assert curve.loc[("9", "2", "1"), "value"] == pytest.approx(sum(scores) / 3)


@pytest.mark.parametrize(
    ("choices", "options", "expected_message"),
    [
        ({"k": []}, {}, "at least one value"),
        ({"k": [3, 3]}, {}, "no duplicate"),
        ({"k": 3}, {}, "choices="),
        ({"kk": [3]}, {}, "'kk'"),
        ({"k": [3]}, {"sample": 0}, "sample=0"),
        ({"k": [3]}, {"labels": {"size": "box size"}}, "'size'"),
        ({"data.particles": [5, 0]}, {}, "specification.*failed.*particles=0"),
    ],
)
def test_run_multiverse_invalid_input_raises(choices, options, expected_message):
    with pytest.raises(cb.InputError, match=expected_message):
        cb.run_multiverse(EXPERIMENT, choices, **options)


def test_run_multiverse_choice_in_grid_raises():
    with pytest.raises(cb.InputError, match="'k' is both"):
        cb.run_multiverse(EXPERIMENT | {"grid": {"k": [3]}}, {"k": [4, 5]})


def test_run_notebooks_writes_conclusions_specifications_and_valid_links(tmp_path):
    path = write_notebook(tmp_path / "mine.ipynb", "pass", CLAIMS_SOURCE)
    output_directory = tmp_path / "results"
    assert run_notebooks([str(path)], out=output_directory) == {}

    first, second = pd.read_csv(output_directory / "conclusions.csv").itertuples()
    assert (first.paper, first.verdict) == ("mine", "specification-dependent")
    assert "holds in 2 and fails in 2 of 4 specifications" in first.summary
    assert "on the sign; “A runs” holds." in first.summary
    assert (second.verdict, second.direction) == ("stand-in", "against")

    specifications = pd.read_csv(output_directory / "specifications.csv", index_col="specification")
    assert specifications.loc["unit=2; sign=-1", ["value", "outcome"]].tolist() == [-2, "fails"]

    page = BeautifulSoup((output_directory / "index.html").read_text("utf-8"), "html.parser")
    assert not page.find("b", string="wins")
    count_rows = page.find(id="verdicts").find_next("table").find_all("tr")
    assert [cell.text for cell in count_rows[5].find_all("td")[:3]] == ["not reproduced", "0", "1"]
    targets = [link["href"] for link in page.find_all("a")]
    assert any(target.endswith(".pdf") for target in targets)
    for target in targets:
        if target.startswith("#"):
            assert page.find(id=target[1:]), target
        else:
            assert (output_directory / unquote(target)).is_file(), target
