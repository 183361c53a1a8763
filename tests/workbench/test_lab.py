"""``crowdbench lab``, and a lesson in the JupyterLab that it starts."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from crowdbench.workbench.notebooks.lab import copy_examples
from tests.teach.course import NOTEBOOKS, get_tagged_cells, read_notebook

TIMEOUT_S = 180  # only a failing test reaches it


def test_copy_examples_existing_files_are_not_overwritten(cli, tmp_path):
    directory = tmp_path / "my course"
    assert cli("lab", directory, "--copy-only").returncode == 0
    for name, source in NOTEBOOKS.items():
        assert (directory / f"{name}.ipynb").read_bytes() == source.read_bytes()
    assert (directory / "papers" / "li2016-fig05.ipynb").is_file()
    assert list(directory.rglob("start.ipynb")) == [directory / "start.ipynb"]
    assert (directory / "experiments" / "rts-stages.yaml").is_file()

    edited_path, deleted_path, link_path = sorted(directory.glob("lessons/*"))[:3]
    edited_path.write_text("my notes")
    deleted_path.unlink()
    link_path.unlink()
    link_path.symlink_to(tmp_path / "link-target")
    copied_paths = [path for path, is_copied in copy_examples(directory).items() if is_copied]
    assert copied_paths == [deleted_path]
    assert edited_path.read_text() == "my notes"
    assert not (tmp_path / "link-target").exists()


def test_lab_command_student_copies_lack_only_solutions(command, tmp_path):
    for _ in range(2):  # a student repeats the command every week
        assert command("lab", "course", "--copy-only", "--student").returncode == 0
    for name in NOTEBOOKS:
        path = tmp_path / "course" / f"{name}.ipynb"
        assert "Solution" not in path.read_text("utf-8")
        original = read_notebook(name)
        solutions = get_tagged_cells(original, "solution")
        assert len(solutions) == len(get_tagged_cells(original, "exercise"))
        assert nbformat.read(path, 4).cells == [c for c in original.cells if c not in solutions]


def test_lab_command_student_in_directory_with_solutions_fails(command):
    command("lab", "--copy-only")
    process = command("lab", "--copy-only", "--student")
    assert process.returncode == 1
    assert "contains solutions" in process.stderr


def test_lab_command_file_as_directory_fails(cli, tmp_path):
    (tmp_path / "notes").write_text("mine")
    process = cli("lab", tmp_path / "notes")
    assert process.returncode != 0
    assert "is a file" in process.stderr
    assert "Traceback" not in process.stderr


def wait_until_started(process, log_path):
    deadline = time.monotonic() + TIMEOUT_S
    while "Or copy and paste" not in log_path.read_text():
        assert process.poll() is None, log_path.read_text()
        assert time.monotonic() < deadline, log_path.read_text()
        time.sleep(0.2)


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    """The server information of a JupyterLab that the command starts in an isolated directory."""
    home = tmp_path_factory.mktemp("home")
    foreign_kernel = home / "data" / "kernels" / "python3"  # must not be selected
    foreign_kernel.mkdir(parents=True)
    spec = {"argv": ["no-such-python"], "display_name": "Other", "language": "python"}
    (foreign_kernel / "kernel.json").write_text(json.dumps(spec))
    jupyter_variables = {
        f"JUPYTER_{name.upper()}_DIR": str(home / name) for name in ("config", "data", "runtime")
    }
    with socket.create_server(("127.0.0.1", 0)) as probe_socket:
        port = probe_socket.getsockname()[1]
    command = [sys.executable, "-m", "crowdbench", "lab", "--no-browser", "--port", str(port)]
    with (home / "log").open("w") as log:
        process = subprocess.Popen(
            command,
            cwd=home,
            env=os.environ | jupyter_variables,
            stdin=subprocess.DEVNULL,
            stderr=log,
        )
    try:
        wait_until_started(process, home / "log")
        yield json.loads(next(home.glob("runtime/jpserver-*.json")).read_text())
    finally:
        process.terminate()
        process.wait()


def test_launch_jupyterlab_default_is_local_and_requires_token(server, page):
    assert server["hostname"] == "127.0.0.1"
    assert len(server["token"]) >= 32
    contents_url = f"{server['url']}api/contents/lessons"
    assert page.request.get(contents_url).status == 403
    assert len(page.request.get(f"{contents_url}?token={server['token']}").json()["content"]) == 7


def choose_menu_item(page, menu, item):
    page.get_by_role("menuitem", name=menu, exact=True).click()
    page.get_by_role("menu").get_by_text(item, exact=True).click()


def test_launch_jupyterlab_lesson_from_start_page_redraws_after_reload(server, page):
    page.set_viewport_size({"width": 1000, "height": 2500})  # only visible cells are rendered
    page.goto(f"{server['url']}?token={server['token']}")
    page.get_by_role("link", name="1. Self-driven particles").click()
    page.get_by_role("heading", name="What is a mean heading?").wait_for()
    page.get_by_text("| Idle").wait_for()
    expect(page.get_by_text("Jupyter news")).to_have_count(0)
    page.get_by_role("heading", name="One step, for three birds").click()
    choose_menu_item(page, "Run", "Run All Above Selected Cell")
    page.get_by_text("Not answered.").wait_for()  # the last of those cells has run
    with page.expect_response(
        lambda response: response.request.method == "PUT" and ".ipynb" in response.url
    ):
        choose_menu_item(page, "File", "Save Notebook")
    page.reload()

    cell = page.locator(".jp-CodeCell", has=page.get_by_text("third", exact=True))
    image = cell.locator(".jp-OutputArea img:visible")
    cell.get_by_role("slider").last.wait_for()
    initial_source = image.get_attribute("src")
    cell.get_by_role("slider").last.drag_to(cell.locator(".widget-readout").last)
    expect(cell.locator(".widget-readout").last).to_have_text("360")
    expect(image).not_to_have_attribute("src", initial_source, timeout=1000 * TIMEOUT_S)
    assert image.evaluate("image => image.decode().then(() => image.naturalWidth)") > 200


def test_launch_jupyterlab_mistyped_path_shows_one_line_in_view(server, page):
    path = Path(server["root_dir"], "own-data/class-walk.ipynb")
    notebook = nbformat.read(path, 4)
    get_tagged_cells(notebook, "parameters")[0].source += '\nfolder = "wlak"'
    nbformat.write(notebook, path)
    page.goto(f"{server['url']}lab/tree/own-data/{path.name}?reset&token={server['token']}")
    page.get_by_text("| Idle").wait_for()
    choose_menu_item(page, "Run", "Run All Cells")
    error = page.locator(".jp-OutputArea-output", has_text="InputError")
    expect(error).to_be_in_viewport(timeout=1000 * TIMEOUT_S)
    assert re.fullmatch(r"InputError: wlak.*", error.inner_text().strip())
