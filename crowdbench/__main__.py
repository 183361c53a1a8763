"""``python -m crowdbench``."""

from crowdbench.workbench.cli import main

main()
