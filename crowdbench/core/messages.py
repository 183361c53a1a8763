"""Formatting of counts and lists in messages."""

from collections.abc import Iterable


def format_count(count: int, noun: str) -> str:
    """Format a count with its noun, as in "1 row", "2 rows" and "3 boxes"."""
    if count == 1:
        return f"1 {noun}"
    plural_suffix = "es" if noun.endswith(("x", "ch")) else "s"
    return f"{count} {noun}{plural_suffix}"


def format_truncated_list(items: Iterable[object], max_count: int = 12) -> str:
    """Join the first `max_count` items with commas, and count the remainder."""
    texts = [str(item) for item in items]
    text = ", ".join(texts[:max_count])
    return f"{text} and {len(texts) - max_count} more" if len(texts) > max_count else text
