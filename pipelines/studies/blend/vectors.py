"""Recipes as points: shares of their mass, scaled so that a teaspoon of soda still counts beside two cups of flour."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipelines.studies.blend.weighing import Weighed

RARE = 0.02  # An ingredient in fewer of the recipes than this counts only through its role.
SWAP = 0.4  # How much an ingredient counts beside its role. At 1, which nut or fat was chosen drowns the styles.
_ROLE = "role: "


@dataclass(frozen=True)
class Space:
    """Places any recipe among those that it was fitted to."""

    roles: pd.Series
    typical: pd.Series
    """For each coordinate, the median share in the recipes that have it."""

    def place(self, grams: pd.DataFrame) -> pd.DataFrame:
        # The root of a share shrinks a gap of 100 to 1 between flour and salt to 10 to 1, and the divisor to 3 to 1.
        scaled = (
            _coordinates(grams, self.roles).reindex(columns=self.typical.index, fill_value=0.0) ** 0.5
            / self.typical**0.25
        )
        return scaled * np.where(self.typical.index.str.startswith(_ROLE), 1, SWAP)


def recipe_grams(weighed: Weighed) -> pd.DataFrame:
    """Recipes by ingredients. Optional lines are left out."""
    lines = weighed.lines[weighed.lines.grams.notna() & ~weighed.lines.optional]
    return lines.groupby(["recipe", "ingredient"]).grams.sum().unstack(fill_value=0.0)


def fit_space(grams: pd.DataFrame, roles: pd.Series) -> Space:
    coordinates = _coordinates(grams, roles)
    used = coordinates.where(coordinates > 0)
    return Space(roles, used.loc[:, used.notna().mean() >= RARE].median())


def shares(grams: pd.DataFrame) -> pd.DataFrame:
    return grams.div(grams.sum(axis="columns"), axis="index")


def by_role(amounts: pd.DataFrame, roles: pd.Series) -> pd.DataFrame:
    return amounts.T.groupby(roles).sum().T


def _coordinates(grams: pd.DataFrame, roles: pd.Series) -> pd.DataFrame:
    """Each ingredient and each role, so that swapping walnuts for pecans is a smaller step than leaving nuts out."""
    parts = shares(grams)
    return pd.concat([parts, by_role(parts, roles).add_prefix(_ROLE)], axis="columns")
