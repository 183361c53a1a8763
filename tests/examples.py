"""Run the Python examples of a Markdown page."""

import re
import subprocess
import sys


def extract_blocks(page, language="python"):
    """Return the code blocks of `page` whose language matches the pattern `language`."""
    return re.findall(rf"(?ms)^```(?:{language})\n(.*?)^```", page.read_text("utf-8"))


def run_python_blocks(page, working_directory, language="python"):
    blocks = extract_blocks(page, language)
    assert blocks
    (working_directory / "examples.py").write_text("\n".join(blocks), "utf-8")
    command = [sys.executable, "-W", "error::DeprecationWarning:__main__", "examples.py"]
    process = subprocess.run(command, cwd=working_directory, capture_output=True, check=False)
    assert process.returncode == 0, process.stderr.decode(errors="replace")
