"""Numbers as recipes write them: `1 1/2`, `1½`, `1 and 1/2`, `0,25`, `1,250`."""

import re
import unicodedata

_FRACTION = r"\d{1,3} ?/ ?[1-9]\d{0,2}(?!\d)"
NUMBER = rf"(?:\d{{1,3}}(?: and | ?[&-] ?| ))?{_FRACTION}|\d 000(?!\d)|\d{{1,7}}(?:[.,]\d{{1,16}}){{0,2}}|\.\d{{1,16}}"

_GLYPHS = "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
_PLAIN = {
    # The space keeps 3¼ from becoming 31/4.
    **{glyph: " " + unicodedata.normalize("NFKC", glyph).replace("⁄", "/") for glyph in _GLYPHS},
    **dict.fromkeys("‐‑‒–—−", "-"),
    **dict.fromkeys("⁄∕", "/"),
    **dict.fromkeys("\u200b\ufeff\u00ad®™©", ""),
    "×": " x ",
    "″": '"',
    "”": '"',
}
_SPECIAL = re.compile(f"[{''.join(_PLAIN)}]")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})?")
_DIGITS = re.compile(r"\d+")


def plain_text(text: str) -> str:
    """Spell out fraction glyphs, and make dashes and spaces ordinary."""
    return " ".join(_SPECIAL.sub(lambda match: _PLAIN[match[0]], text).split())


def read_number(text: str, decimal_mark: str | None, unit: str | None = None) -> float | None:
    """The value of a match of NUMBER, or None where it depends on a decimal mark that is not known."""
    if "/" in text:
        *whole, numerator, denominator = map(int, _DIGITS.findall(text))
        if not whole and numerator > 10 and 0 < numerator % 10 < denominator <= 8:  # 11/2 lost its space
            return numerator // 10 + numerator % 10 / denominator
        return sum(whole) + numerator / denominator
    if (digits := text.replace(" ", "")).isdigit():
        return float(digits)
    if grouped := _GROUPED.fullmatch(text):
        mark = grouped[1]
        if decimal_mark is None and (mark == "," or unit in ("g", "ml")):  # 1.125 cups is plain. 1.250 g is not.
            return None
        if mark != (decimal_mark or "."):
            return float(text.replace(mark, ""))
    units, _, decimals = text.replace(",", ".").rpartition(".")
    return float(f"{units.replace('.', '')}.{decimals}")
