"""Progress reports in a log and on a terminal."""

from crowdbench.core import progress


def test_progress_in_a_log_is_silent_or_complete_lines(capsys, monkeypatch):
    assert list(progress.iterate_with_progress("ab", "Work", show=True)) == ["a", "b"]
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(progress, "LOG_INTERVAL_S", 0)
    list(progress.iterate_with_progress("ab", "Work", show=True))
    assert capsys.readouterr().err == "Work: 1/2\nWork: 2/2\n"


def test_progress_on_a_terminal_is_a_bar(capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    list(progress.iterate_with_progress("ab", "Work", show=True))
    assert "\rWork:" in capsys.readouterr().err
