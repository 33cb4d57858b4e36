import pytest

from palate import PalateError
from pipelines.learn.family import check_grids
from pipelines.studies import kinds


@pytest.mark.parametrize(
    ("kind", "family", "parameter", "value", "message"),
    [
        ("ratings", "trees", "max_depth", 2, "Did you mean 'tree'"),
        ("ratings", "tree", "depth", 2, "Did you mean 'max_depth'"),
        ("ratings", "tree", "max_depth", "deep", r"grid\.tree\.max_depth cannot be 'deep'.*integer"),
        ("ratings", "tree", "max_depth", True, "integer"),
        ("tabular", "tree", "min_samples_split", 1, "greater than or equal to 2"),
        ("tabular", "boosting", "learning_rate", float("inf"), "finite"),
        ("inspections", "boosted_trees", "days", 45, "30 or 90"),
        ("inspections", "ridge", "text", "yes", "boolean"),
        ("grocery", "neighbours", "decay", 1.5, "less than or equal to 1"),
        ("grocery", "ranker", "rounds", 0, "greater than 0"),
        ("media", "bayesian", "noise", "loud", "'own' or 'shared'"),
        ("media", "ngrams", "penalty", 0, "greater than 0"),
        ("blend", "tree", "max_depth", 2, "no family of models 'tree'"),
    ],
)
def test_a_mistake_is_named(kind, family, parameter, value, message):
    with pytest.raises(PalateError, match=message):
        check_grids({family: {parameter: [value]}}, kinds.families(kind))


@pytest.mark.parametrize("kind", kinds.KINDS)
def test_the_built_in_grids_may_be_written_out(kind):
    families = kinds.families(kind)
    check_grids({family.name: family.parameters for family in families if family.parameters}, families)
    assert len({family.name for family in families}) == len(families)
