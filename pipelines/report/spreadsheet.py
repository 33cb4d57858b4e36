"""CSV that a spreadsheet opens safely."""

import pandas as pd
from pandas.api import types

_FORMULA = r"(?:\s*[=+\-@]|[\t\r])"


def to_csv(frame: pd.DataFrame) -> str:
    """Text that would be taken for a formula gets an apostrophe in front. Lists are joined with bars."""

    def defused(cells: pd.Series) -> pd.Series:
        if types.is_numeric_dtype(cells) or types.is_datetime64_any_dtype(cells):
            return cells
        if not isinstance(cells.dtype, pd.StringDtype):
            cells = cells.astype(object).map(
                lambda cell: " | ".join(map(str, cell)) if types.is_list_like(cell) else cell
            )
        texts = cells.astype("str")
        return texts.mask(texts.str.match(_FORMULA), "'" + texts)

    safe = pd.DataFrame({place: defused(cells) for place, (_, cells) in enumerate(frame.items())})
    return safe.to_csv(index=False, header=list(defused(pd.Series(frame.columns, dtype="str"))), lineterminator="\n")


def rounded(frame: pd.DataFrame) -> pd.DataFrame:
    """To six decimals, except for values so small, as p-values can be, that little would be left."""
    numbers = frame.select_dtypes("floating")
    return frame.assign(**numbers.mask(numbers.abs() > 1e-3, numbers.round(6)))
