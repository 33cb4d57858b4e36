import numpy as np
import pytest

from pipelines.stats.fairness import audit


def errors_by_region(rows, worse=1.0):
    rng = np.random.default_rng(0)
    region = rng.choice(["east", "north", "west"], rows)
    return region, rng.normal(size=rows) * np.where(region == "north", worse, 1)


def test_the_planted_level_is_named_with_its_gap():
    region, errors = errors_by_region(3000, worse=1.5)
    found = audit("region", region, errors, baseline=2 * errors, resamples=999)
    assert found.finding.verdict == "yes"
    assert "'north'" in found.finding.statement
    assert found.finding.low < 0.5 < found.finding.high
    assert found.levels.baseline.to_numpy() == pytest.approx(2 * found.levels.value.to_numpy())


@pytest.mark.parametrize(("rows", "verdict"), [(300, "inconclusive"), (40_000, "no")])
def test_no_gap_found_is_fair_only_with_enough_rows(rows, verdict):
    assert audit("region", *errors_by_region(rows), resamples=199).finding.verdict == verdict


def test_small_levels_are_listed_and_set_aside():
    region, errors = errors_by_region(600)
    region[:5], errors[:5] = "isle", 100
    found = audit("region", region, errors, resamples=199)
    assert found.set_aside == {"isle": 5}
    assert found.finding.n == 595
    assert audit("region", region[:40], errors[:40]).finding is None


def test_a_level_of_few_clusters_is_too_small_however_many_rows_it_has():
    cluster = np.arange(900) // 10
    found = audit("chain", np.where(cluster < 5, "few", cluster % 2), np.ones(900), cluster=cluster, resamples=99)
    assert found.set_aside == {"few": 50}
