"""Downloads and ``crowdbench data``, against a local server that the tests start."""

import csv
import hashlib
import re
import socket
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path, PurePosixPath

import pytest

import crowdbench as cb
from crowdbench.datasets import download, manifests
from crowdbench.io.cache import get_temporary_directory

CONTENT = b"frame,id,x,y\n" * 500
BODIES = {"good": CONTENT, "many": CONTENT, "corrupt": CONTENT.upper()}
ERROR_STATUS_CODES = {"absent": 404, "broken": 500}
MANY_FILE_NAMES = [f"{index}.csv" for index in range(40)]


class RequestHandler(BaseHTTPRequestHandler):
    """The first path component, which is the data set's name, selects the response."""

    protocol_version = "HTTP/1.1"  # keeps connections open
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.server.connection_count += 1

    def do_GET(self):
        self.server.requested_paths.append(self.path)
        name = self.path.split("/")[1]
        if self.server.queued_errors.get(self.path):
            self.send_queued_error(*self.server.queued_errors[self.path].pop(0))
        elif name in ERROR_STATUS_CODES:
            self.send_error(ERROR_STATUS_CODES[name])
        elif name != "silent":
            self.send_response(200)
            self.send_header("Content-Length", len(CONTENT))
            self.end_headers()
            self.wfile.write(BODIES.get(name, CONTENT[:99]))
            self.close_connection = name not in BODIES
        if name in ("silent", "stalled"):
            self.server.shutdown_event.wait(10)

    def send_queued_error(self, status_code, retry_after):
        if status_code is None:
            self.close_connection = True
            return
        self.send_response(status_code)
        if retry_after is not None:
            self.send_header("Retry-After", retry_after)
        self.send_header("Content-Length", 0)
        self.end_headers()

    def log_message(self, *_):
        pass


def write_manifest(directory, name, port, file_names=("a.csv", "day 2/b.csv")):
    entry = f'{{ bytes = {len(CONTENT)}, sha256 = "{hashlib.sha256(CONTENT).hexdigest()}" }}'
    lines = [
        'title = "=Walks"',
        'credit = "A. Walker"',
        'licence = "CC0"',
        f'base_url = "http://127.0.0.1:{port}/{name}/"',
        "[files]",
        *(f'"{file_name}" = {entry}' for file_name in file_names),
    ]
    (directory / f"{name}.toml").write_text("\n".join(lines))


def list_file_names(directory):
    return sorted(path.name for path in directory.rglob("*") if path.is_file())


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A server whose data sets, one for each type of response, replace the real ones."""
    monkeypatch.setattr(manifests, "get_bundled_directory", lambda _: tmp_path)
    monkeypatch.setattr(download, "_suspended_hosts", {})
    monkeypatch.setattr(download, "BACKOFF_FACTOR_S", 0.001)
    monkeypatch.setenv("CROWDBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("CROWDBENCH_DATA", str(tmp_path / "user"))
    monkeypatch.setenv("CROWDBENCH_OFFLINE", "0")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    download._get_session.cache_clear()
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), RequestHandler) as server,
        socket.socket() as non_listening_socket,
    ):
        server.requested_paths = []
        server.connection_count = 0
        server.queued_errors = {}  # by path: the status code and Retry-After of each next response
        server.shutdown_event = threading.Event()
        for name in ("good", "absent", "broken", "truncated", "corrupt", "silent", "stalled"):
            write_manifest(tmp_path, name, server.server_port)
        write_manifest(tmp_path, "many", server.server_port, MANY_FILE_NAMES)
        non_listening_socket.bind(("127.0.0.1", 0))
        write_manifest(tmp_path, "refusing", non_listening_socket.getsockname()[1])
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        download._get_session().close()
        download._get_session.cache_clear()
        server.shutdown_event.set()
        server.shutdown()


def test_fetch_pattern_downloads_only_missing_or_corrupt_files(server):
    directory = cb.datasets.fetch("good", "a.*")
    assert list_file_names(directory) == ["a.csv"]
    for _ in range(2):
        cb.datasets.fetch("good")
    (directory / "a.csv").write_text("corrupt")
    assert (cb.datasets.fetch("good") / "a.csv").read_bytes() == CONTENT
    assert server.requested_paths == ["/good/a.csv", "/good/day%202/b.csv", "/good/a.csv"]


def test_fetch_user_directory_is_searched_first_and_not_modified(server, tmp_path):
    user_directory = tmp_path / "user" / "good"
    user_directory.mkdir(parents=True)
    (user_directory / "a.csv").write_bytes(CONTENT)
    assert cb.datasets.fetch("good", "a.csv") == user_directory
    assert not server.requested_paths
    assert cb.datasets.fetch("good") == tmp_path / "cache" / "data" / "good"
    assert list_file_names(user_directory) == ["a.csv"]


def test_fetch_transient_errors_among_many_files_uses_one_connection(server):
    server.queued_errors["/many/7.csv"] = [(429, "0"), (429, None), (429, "invalid")]
    server.queued_errors["/many/30.csv"] = [(500, None), (502, None), (503, None), (504, None)]
    assert list_file_names(cb.datasets.fetch("many")) == sorted(MANY_FILE_NAMES)
    assert len(server.requested_paths) == len(MANY_FILE_NAMES) + 7
    assert server.connection_count == 1


@pytest.mark.parametrize("is_date", [False, True])
def test_fetch_retry_after_delays_next_request(server, capsys, is_date):
    start_time = time.time()
    retry_after = formatdate(start_time + 2, usegmt=True) if is_date else "1"
    server.queued_errors["/good/a.csv"] = [(429, retry_after)]
    assert (cb.datasets.fetch("good") / "a.csv").read_bytes() == CONTENT
    assert time.time() - start_time >= 1
    assert "answered 429. Retrying in" in capsys.readouterr().err


@pytest.mark.parametrize("retry_after", ["3600", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_fetch_excessive_retry_after_raises_without_more_requests(server, retry_after):
    server.queued_errors["/good/a.csv"] = [(429, retry_after)]
    for _ in range(2):
        with pytest.raises(cb.datasets.Unavailable, match=f"{retry_after}, .*maximum .* 120 s"):
            cb.datasets.fetch("good")
    assert len(server.requested_paths) == 1


def test_fetch_permanent_rate_limit_raises_after_max_retries(server):
    server.queued_errors["/good/a.csv"] = [(429, None)] * 100
    with pytest.raises(cb.datasets.Unavailable, match="answered 429"):
        cb.datasets.fetch("good")
    assert len(server.requested_paths) == 1 + download.MAX_RETRY_COUNT


def test_fetch_pooled_connection_closed_by_server_reconnects(server):
    server.queued_errors["/many/7.csv"] = [(None, None)]
    assert list_file_names(cb.datasets.fetch("many")) == sorted(MANY_FILE_NAMES)
    assert server.connection_count == 2


@pytest.mark.parametrize(
    ("name", "expected_cause"),
    [
        ("absent", "answered 404"),
        ("broken", "answered 500"),
        ("truncated", "was truncated"),
        ("corrupt", "wrong checksum"),
        ("refusing", "connection failed"),
    ],
)
def test_fetch_failed_download_names_cause_and_keeps_no_file(
    server, tmp_path, name, expected_cause
):
    with pytest.raises(cb.datasets.Unavailable, match=f"/{name}/a.csv: .*{expected_cause}"):
        cb.datasets.fetch(name)
    assert not list_file_names(tmp_path / "cache")


@pytest.mark.parametrize("name", ["silent", "stalled"])
def test_fetch_timeout_suspends_host(server, tmp_path, monkeypatch, name):
    monkeypatch.setattr(download, "READ_TIMEOUT_S", 0.5)
    for _ in range(3):
        with pytest.raises(cb.datasets.Unavailable, match="timed out"):
            cb.datasets.fetch(name)
    assert len(server.requested_paths) <= 1
    assert not list_file_names(tmp_path / "cache")


def test_fetch_read_only_cache_downloads_once_to_temporary_directory(server, tmp_path, caplog):
    (tmp_path / "cache").write_text("a regular file")
    for _ in range(2):
        directory = cb.datasets.fetch("good")
    assert directory.is_relative_to(get_temporary_directory())
    assert (directory / "a.csv").read_bytes() == CONTENT
    assert len(server.requested_paths) == 2
    assert caplog.text.count("is not writable") == 1


def test_fetch_unwritable_target_names_directory(server, tmp_path):
    (cb.datasets.fetch("good", "a.csv") / "day 2").write_text("a regular file")
    with pytest.raises(cb.datasets.Unavailable, match=r"cannot be saved in .*cache"):
        cb.datasets.fetch("good")


def test_fetch_offline_sends_no_request(server, monkeypatch):
    monkeypatch.setenv("CROWDBENCH_OFFLINE", "1")
    with pytest.raises(cb.datasets.Unavailable, match="CROWDBENCH_OFFLINE is set"):
        cb.datasets.fetch("good")
    assert not server.requested_paths


def test_data_command_list_fetch_and_verify_report_state(server, command, tmp_path):
    def get_listed_row():
        return next(csv.DictReader(command("data", "list", "good").stdout.splitlines()))

    assert get_listed_row()["present"] == "0"
    assert command("data", "verify").returncode == 0
    assert command("data", "verify", "good").returncode == 1

    directory = tmp_path / "cache" / "data" / "good"
    process = command("data", "fetch", "absent", "good")
    assert process.returncode == 1
    assert process.stdout == f"{directory}\n"
    error_line, credit_line = process.stderr.splitlines()
    assert error_line.startswith("error: Could not download")
    assert credit_line == "good: by A. Walker. Licence: CC0."
    assert get_listed_row()["present"] == "2"
    assert get_listed_row()["title"] == "'=Walks"
    assert command("data", "verify", "good").stdout == "good: ok\n"

    (directory / "a.csv").write_text("corrupt")
    process = command("data", "verify")
    assert process.returncode == 1
    assert "a.csv has the wrong checksum" in process.stderr


def test_data_command_unknown_name_fails_before_any_download(server, command):
    process = command("data", "fetch", "good", "goood")
    assert process.returncode == 1
    assert "Did you mean 'good'?" in process.stderr
    assert not server.requested_paths


@pytest.mark.parametrize("name", cb.datasets.names())
def test_manifest_every_data_set_is_pinned_credited_and_documented(name):
    manifest = cb.datasets.manifest(name)
    assert manifest.credit
    assert manifest.licence
    assert f"`{name}`" in (Path(__file__).parents[2] / "docs/data.md").read_text("utf-8")
    for path, file in manifest.files.items():
        assert re.match(r"https://.*/[0-9a-f]{40}/", file.url or manifest.base_url + path)
        assert re.fullmatch("[0-9a-f]{64}", file.sha256)
        assert not {"/", ".."} & set(PurePosixPath(path).parts)
