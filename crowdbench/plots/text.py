"""Users' text in figures: escapes, and fallback fonts for characters outside the default font."""

import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from itertools import groupby

from matplotlib import font_manager
from matplotlib.text import Text

# Unicode's general categories without a standard glyph: control, surrogate, private, unassigned.
UNPRINTABLE_CATEGORIES = ("Cc", "Cs", "Co", "Cn")
SURROGATE_BYTES = range(0xDC80, 0xDD00)  # undecodable bytes of a file name (PEP 383)
# Fonts in matplotlib that are unusable as fallbacks: its placeholder boxes, Computer Modern,
# which is not encoded as Unicode, and the enlarged symbols of formulas.
EXCLUDED_FAMILY_PREFIXES = ("Last Resort", "LastResort", ".LastResort", "cm", "STIXSize")
REGULAR_WEIGHTS = (400, "normal")  # matplotlib logs a warning for a family without this weight


def literal(text: object) -> str:
    r"""Escape a user's text for use as a matplotlib label.

    A dollar sign does not start a formula. A character that no installed font contains becomes
    its code point, as in ``[U+674E]``, and an undecodable byte of a file name its value, as in
    ``[0xE9]``. Any other character is kept: figures from `panels` draw it in a fallback font if
    the default font lacks it.

    Parameters
    ----------
    text
        A name, a unit or any other value, which is converted with `str`.

    Returns
    -------
    str
        The label.

    Examples
    --------
    >>> from crowdbench import plots
    >>> print(plots.literal("$5 for Zoë\0"))
    \$5 for Zoë[U+0000]
    """
    return escape_characters(str(text), _is_drawable).replace("$", r"\$")


def escape_characters(text: str, is_supported: Callable[[str], bool]) -> str:
    """Return `text` with code points in place of the characters that `is_supported` rejects."""
    composed_text = unicodedata.normalize("NFC", text)  # macOS decomposes accents in file names
    parts = []
    for is_supported_run, characters in groupby(composed_text, is_supported):
        if is_supported_run:
            parts.append("".join(characters))
        else:
            code_points = " ".join(map(_format_code_point, characters))
            parts.append(f"[{code_points}]")
    return "".join(parts)


def add_fallback_fonts(labels: Iterable[Text]) -> None:
    """Extend the font families of each of `labels` with those that its characters require."""
    for label in labels:
        if label.get_text().isascii():
            continue
        font_path = font_manager.findfont(label.get_fontproperties())
        families = list(label.get_fontfamily())
        for character in label.get_text():
            if character.isascii() or _has_glyph(font_path, character):
                continue
            family = find_fallback_family(character)
            if family is not None and family not in families:
                families.append(family)
        label.set_fontfamily(families)


@cache
def find_fallback_family(character: str) -> str | None:
    """Return an installed font family that contains `character`, preferably sans-serif, or None."""
    families = {
        font.name
        for font in font_manager.fontManager.ttflist
        if font.weight in REGULAR_WEIGHTS
        and font.style == "normal"
        and not font.name.startswith(EXCLUDED_FAMILY_PREFIXES)
    }
    for family in sorted(families, key=lambda name: ("Sans" not in name, name)):
        font_path = font_manager.findfont(font_manager.FontProperties(family=[family]))
        if _has_glyph(font_path, character):
            return family
    return None


def _is_drawable(character: str) -> bool:
    if unicodedata.category(character) in UNPRINTABLE_CATEGORIES:
        return character == "\n"
    if character.isascii():
        return True
    default_font_path = font_manager.findfont(font_manager.FontProperties())
    return _has_glyph(default_font_path, character) or find_fallback_family(character) is not None


def _has_glyph(font_path: str, character: str) -> bool:
    """Return whether matplotlib can draw `character` with the font at `font_path`."""
    try:
        font = font_manager.get_font(font_path)
        if font.get_char_index(ord(character)) == 0:
            return False
        font.load_char(ord(character))
    except OSError, RuntimeError:  # FreeType cannot read the file or the glyph
        return False
    vertices, _ = font.get_path()
    is_invisible = unicodedata.category(character) in ("Zs", "Cf", "Mn")  # spaces and modifiers
    return len(vertices) > 0 or is_invisible  # a colour emoji can have an empty outline


def _format_code_point(character: str) -> str:
    code_point = ord(character)
    if code_point in SURROGATE_BYTES:
        return f"0x{code_point & 0xFF:02X}"
    return f"U+{code_point:04X}"
