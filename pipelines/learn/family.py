"""A family of models, declared once. The search, the reports, the docs and the check of a user's grid all read it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt, TypeAdapter, ValidationError

from pipelines.learn.choice import Params, Tag
from pipelines.settings import PalateError, describe, unknown

Grid = Mapping[str, Sequence[Any]]
"""The values to try for each parameter."""
Grids = Mapping[str, Grid]
"""By family."""

_USUAL_LIMITS: dict[type, Any] = {
    bool: bool,
    int: PositiveInt,
    float: Annotated[float, Field(gt=0, allow_inf_nan=False)],
}


@dataclass(frozen=True)
class Family:
    """A study subclasses this to say how its families are fitted."""

    name: str
    title: str
    """As it reads in the middle of a sentence."""
    grid: Grid | Sequence[Grid] = field(default_factory=dict)
    """Every combination is tried. Several grids are tried one after another."""
    tags: tuple[Tag, ...] = ()
    limits: Mapping[str, Any] = field(default_factory=dict, kw_only=True)
    """A type for each parameter that takes other values than the built-in words, or a number above 0."""

    @property
    def grids(self) -> Sequence[Grid]:
        return [self.grid] if isinstance(self.grid, Mapping) else self.grid

    @property
    def parameters(self) -> dict[str, list[Any]]:
        """The built-in values of each."""
        names = dict.fromkeys(name for grid in self.grids for name in grid)
        return {name: list(dict.fromkeys(one for grid in self.grids for one in grid.get(name, ()))) for name in names}

    def points(self, override: Grid) -> list[Params]:
        points: list[Params] = []
        for grid in self.grids:
            choices = [override.get(name, values) for name, values in grid.items()]
            combinations = [dict(zip(grid, values, strict=True)) for values in product(*choices)]
            points += [point for point in combinations if point not in points]
        return points


def check_grids(overrides: Grids, families: Iterable[Family]) -> None:
    """Refuse a family, a parameter or a value that no search could use."""
    tunable = {family.name: family for family in families if family.parameters}
    for name, override in overrides.items():
        if name not in tunable:
            raise PalateError(f"grid: {unknown('family of models', name, tunable)}")
        for parameter, values in override.items():
            _check_values(tunable[name], parameter, values)


def _check_values(family: Family, parameter: str, values: Sequence[Any]) -> None:
    if (built_in := family.parameters.get(parameter)) is None:
        raise PalateError(f"grid.{family.name}: {unknown('parameter', parameter, family.parameters)}")
    limit: Any = family.limits.get(parameter) or _USUAL_LIMITS.get(type(built_in[0])) or Literal[*built_in]
    allowed = TypeAdapter(limit)
    for value in values:
        try:
            allowed.validate_python(value, strict=True)
        except ValidationError as error:
            raise PalateError(
                f"grid.{family.name}.{parameter} cannot be {value!r}. {describe(error)}, such as {built_in[0]!r}."
            ) from None
