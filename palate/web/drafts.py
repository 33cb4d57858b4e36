"""A pasted recipe, sorted into the fields of the ratings form."""

import re

from pipelines.recipes.lines import parse_ingredient

_HEADINGS = {
    "ingredients": "ingredients",
    **dict.fromkeys(["directions", "instructions", "method", "preparation", "steps"], "steps"),
}
_MARKER = re.compile(r"^(?:[-*•▢□]|(?P<numbered>step \d+[.:)]?|\d+[.)](?!\d)))\s*", re.IGNORECASE)
_TIME = re.compile(r"(?:total(?: time)?|time|ready in):? (?:(\d{1,3}) ?h\w* ?)?(?:(\d{1,4}) ?m\w*)?\.?", re.IGNORECASE)
_MOST_WORDS_IN_INGREDIENT = 12


def read_draft(text: str) -> dict[str, str]:
    """Headings decide where a line goes. Without them, a short line with an amount starts the ingredients."""
    fields: dict[str, list[str]] = {}
    field, has_heading = "name", False
    for line in filter(None, map(str.strip, text.splitlines())):
        if heading := _HEADINGS.get(line.strip("#*: ").lower()):
            field, has_heading = heading, True
        elif (time := _TIME.fullmatch(line)) and any(time.groups()):
            fields["minutes"] = [str(60 * int(time[1] or 0) + int(time[2] or 0))]
        else:
            field = field if has_heading else _field_of(line, field)
            fields.setdefault(field, []).append(_MARKER.sub("", line).lstrip("# "))
            field = "description" if field == "name" else field
    return {name: "\n".join(lines) for name, lines in fields.items()}


def _field_of(line: str, before: str) -> str:
    marker = _MARKER.match(line)
    if before == "steps" or (marker and marker["numbered"]):
        return "steps"
    is_sentence = line.endswith((".", "!")) or len(line.split()) > _MOST_WORDS_IN_INGREDIENT
    if before == "ingredients":
        return "steps" if is_sentence else before
    return "ingredients" if not is_sentence and parse_ingredient(_MARKER.sub("", line)).quantity else before
