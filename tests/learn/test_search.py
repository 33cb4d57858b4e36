import numpy as np
import pytest

from pipelines.learn.choice import Candidate
from pipelines.learn.family import Family
from pipelines.learn.search import RMSE, search
from pipelines.store.checkpoints import keeping_checkpoints

FIXED_LOSSES = {"broken": np.full(100, np.nan), "lucky": np.repeat([0.5, 1.05, 1, 1], 25)}


def family(name, gains, *tags):
    return Family(name, name, {"gain": gains}, tags)


def losses(family, fold, points):
    """Each candidate's loss is 1 minus its gain, plus its own noise: the standard error of a difference is 0.01."""
    for point in points:
        noise = np.random.default_rng([fold, len(family.name), int(point["gain"] * 1000)]).normal(0, 0.1, 100)
        yield FIXED_LOSSES.get(family.name, 1 - point["gain"] + noise - noise.mean())


def run(*families, prepare=int, **options):
    families = [family("mean", [0], "baseline"), *families]
    return search(families, [0, 1], prepare, losses, RMSE, split="two folds", **options)


@pytest.mark.parametrize(("gain", "chosen"), [(0.005, "mean"), (0.02, "boosting")])
def test_the_baseline_serves_unless_it_is_beaten_by_a_standard_error(gain, chosen):
    found = run(family("boosting", [gain]))
    assert (found.chosen.family, found.challenger.family) == (chosen, "boosting")
    assert found.trials[0].score == pytest.approx((1 - gain) ** 0.5)


def test_a_reference_candidate_is_shown_and_never_served():
    found = run(family("oracle", [0.9], "reference"), family("boosting", [0.1]))
    assert (found.trials[0].candidate.family, found.chosen.family) == ("oracle", "boosting")


@pytest.mark.parametrize(("rival", "chosen"), [(0.105, 0.1), (0.13, 0.13)])
def test_the_last_choice_is_tried_again_and_stays_unless_beaten(rival, chosen):
    found = run(family("boosting", [rival]), incumbent=Candidate("boosting", {"gain": 0.1}))
    assert found.chosen.params == {"gain": chosen}


def test_the_users_grid_replaces_ours_and_the_last_choice():
    found = run(
        family("boosting", [0.5]), grid={"boosting": {"gain": [0.2]}}, incumbent=Candidate("boosting", {"gain": 0.5})
    )
    assert [trial.candidate.params["gain"] for trial in found.trials] == [0.2, 0]


def test_a_candidate_without_a_score_is_never_chosen():
    broken = family("broken", [0])
    assert run(broken).chosen.family == "mean"


def test_an_interrupted_search_resumes():
    prepared = []

    def prepare(split):
        prepared.append(split)
        if prepared == [0, 1]:
            raise KeyboardInterrupt
        return split

    with keeping_checkpoints({}):
        with pytest.raises(KeyboardInterrupt):
            run(family("boosting", [0.1]), prepare=prepare)
        resumed = run(family("boosting", [0.1]), prepare=prepare)
    assert prepared == [0, 1, 1]
    assert resumed == run(family("boosting", [0.1]))


def test_a_gain_in_one_cluster_alone_does_not_unseat_the_baseline():
    lucky = family("lucky", [0])
    assert run(lucky).chosen.family == "lucky"
    assert run(lucky, clusters=np.tile(np.repeat(range(4), 25), 2)).chosen.family == "mean"
