import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from palate import PalateError, compare
from pipelines.stats.corrections import holm
from pipelines.stats.gaps import group_gap, level_gaps, paired_gap


def two_groups(first, second):
    return pd.DataFrame({"x": [*first, *second], "g": [True] * len(first) + [False] * len(second)})


def alarm_rate(test, trials=300):
    rng = np.random.default_rng(0)
    return np.mean([test(rng, seed).p_value <= 0.05 for seed in range(trials)])


@pytest.mark.parametrize(
    ("first", "second", "p_value"),
    [
        (range(1, 31), range(101, 131), 1 / 1000),
        ([4.1, 4.2, 4.3], [4.7, 4.8, 4.9], 2 / 20),
        ([5, 5, 5], [5, 5, 4], 1),
        ([0.1] * 40, [0.1] * 30, 1),
    ],
)
def test_p_is_never_zero_is_exact_when_small_and_counts_ties(first, second, p_value):
    assert compare(two_groups(first, second), "x", "g", resamples=999).p_value == pytest.approx(p_value)


@pytest.mark.parametrize("alternative", ["greater", "less"])
def test_one_side_agrees_with_scipy_on_welchs_statistic(alternative):
    first, second = [1.2, 3.4, 2.2, 7.9], [0.3, 1.1, 0.9, 2.5, 1.7, 0.2]
    method = stats.PermutationMethod(n_resamples=10_000)
    expected = stats.ttest_ind(first, second, equal_var=False, alternative=alternative, method=method).pvalue
    assert compare(two_groups(first, second), "x", "g", alternative=alternative).p_value == pytest.approx(expected)


def test_sampled_shuffles_and_flips_agree_with_exact_ones():
    rng = np.random.default_rng(1)
    values, others, group = rng.normal(size=16) + 0.5, rng.normal(size=16), np.arange(16) < 7
    for test in (lambda **how: group_gap(values, group, **how), lambda **how: paired_gap(values, others, **how)):
        assert test(resamples=9999).p_value == pytest.approx(test(resamples=70_000).p_value, abs=0.015)


def test_pairs_reveal_a_gap_that_unpaired_rows_hide():
    rng = np.random.default_rng(0)
    level = rng.normal(0, 10, 60)
    frame = two_groups(level + 0.5, level + rng.normal(0, 0.3, 60)).assign(pair=[*range(60)] * 2)
    paired = compare(frame, "x", "g", paired="pair")
    assert paired.verdict == "yes"
    assert paired.low < 0.5 < paired.high
    assert compare(frame, "x", "g").verdict == "inconclusive"


def test_strata_undo_simpsons_paradox():
    rng = np.random.default_rng(0)
    site = np.repeat([0, 1], 400)
    group = rng.random(800) < np.where(site, 0.85, 0.15)
    frame = pd.DataFrame({"x": 5 * site - group + rng.normal(size=800), "g": group, "site": site})
    within = compare(frame, "x", "g", strata="site")
    assert compare(frame, "x", "g").effect > 1
    assert within.verdict == "yes"
    assert within.low < -1 < within.high < 0


def test_rmse_compares_the_size_of_errors():
    finding = compare(two_groups([3, -3] * 50, [1, -1] * 50), "x", "g", statistic="rmse")
    assert (finding.effect, finding.verdict) == (pytest.approx(2), "yes")


def clustered(rng, clusters):
    return rng.normal(size=clusters).repeat(10) + rng.normal(size=clusters * 10)


NO_EFFECT = {
    "unequal spreads": lambda rng, seed: group_gap(
        np.append(rng.normal(0, 3, 40), rng.normal(0, 1, 360)), np.arange(400) < 40, resamples=199, seed=seed
    ),
    "clusters": lambda rng, seed: group_gap(
        clustered(rng, 40), np.arange(400) < 150, cluster=np.arange(400) // 10, resamples=199, seed=seed
    ),
    "clusters that span the groups": lambda rng, seed: group_gap(
        clustered(rng, 40),
        rng.random(400) < rng.random(40).repeat(10),
        cluster=np.arange(400) // 10,
        resamples=199,
        seed=seed,
    ),
    "three levels": lambda rng, seed: level_gaps(rng.normal(size=330), np.arange(330) % 3, resamples=199, seed=seed)[0],
}


@pytest.mark.parametrize("design", NO_EFFECT)
def test_false_alarms_stay_near_five_percent(design):
    assert 0.015 < alarm_rate(NO_EFFECT[design]) < 0.09


@pytest.mark.parametrize("rows", [20, 400])
def test_intervals_cover_the_true_gap(rows):
    rng = np.random.default_rng(0)
    group = np.arange(rows) % 2 == 0
    gaps = [group_gap(rng.exponential(size=rows) + group, group, resamples=9, seed=seed) for seed in range(200)]
    assert 0.9 <= np.mean([gap.low < 1 < gap.high for gap in gaps]) < 0.995


def test_no_needs_an_interval_inside_the_margin():
    frame = two_groups(*np.random.default_rng(0).normal(size=(2, 2000)))
    assert compare(frame, "x", "g", margin=0.2, resamples=999).verdict == "no"
    assert compare(frame, "x", "g", margin=0.01, resamples=999).verdict == "inconclusive"


samples = st.lists(st.integers(-50, 50), min_size=2, max_size=6)


@given(samples, samples, st.integers(-1000, 1000), st.sampled_from([0.001, 1, 1e6]))
def test_p_ignores_units_and_which_group_is_true(first, second, shift, scale):
    frame = two_groups(first, second)
    finding = compare(frame, "x", "g")
    mirrored = compare(frame.assign(x=(frame.x + shift) * scale, g=~frame.g), "x", "g")
    assert 0 < finding.p_value <= 1
    assert mirrored.p_value == pytest.approx(finding.p_value)
    assert mirrored.effect == pytest.approx(-finding.effect * scale, abs=1e-6 * scale)


def test_holm_steps_down_and_can_change_a_verdict():
    finding = compare(two_groups([1, 2], [3, 4]), "x", "g")
    given_p = {"a": 0.04, "b": 0.01, "c": 0.03}
    adjusted = holm({name: type(finding)(**vars(finding) | {"p_value": p}) for name, p in given_p.items()})
    assert {name: one.p_adjusted for name, one in adjusted.items()} == pytest.approx({"a": 0.06, "b": 0.03, "c": 0.06})
    assert [one.verdict for one in adjusted.values()] == ["inconclusive", "yes", "inconclusive"]


@pytest.mark.parametrize(
    ("frame", "value", "message"),
    [
        (two_groups([1], [2]), "X1", "no column 'X1'"),
        (two_groups([1, "many"], [2]), "x", "must hold numbers, but row 1 has 'many'"),
        (two_groups([1, 2], []), "x", "Both groups need rows"),
        (pd.DataFrame({"x": [1, 2], "g": ["north", "south"]}), "x", "must hold true or false"),
    ],
)
def test_bad_input_is_named(frame, value, message):
    with pytest.raises(PalateError, match=message):
        compare(frame, value, "g")
