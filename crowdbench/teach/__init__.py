"""Components of the lessons: interactive figures, and exercises with automatic feedback."""

from crowdbench.teach.controls import live
from crowdbench.teach.errors import scroll_to_errors
from crowdbench.teach.exercises import check, check_function
from crowdbench.teach.saving import save_table

__all__ = ["check", "check_function", "live", "save_table", "scroll_to_errors"]
