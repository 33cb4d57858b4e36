import numpy as np
import pandas as pd
import pytest

from pipelines.learn import clustering
from pipelines.learn.clustering import cluster


def blobs(*sizes):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    noise = np.random.default_rng(0).normal(size=(len(truth), 6))
    return pd.DataFrame(10 * np.eye(6)[truth] + noise, columns=list("abcdef")), truth


def shoppers(**counts):
    return pd.get_dummies(pd.Series(np.repeat(list(counts), list(counts.values()))), dtype=float)


def test_finds_planted_clusters_and_numbers_them_by_size():
    points, truth = blobs(20, 60, 40)
    found = cluster(points, max_k=5)
    assert found.labels.tolist() == np.array([3, 1, 2])[truth].tolist()
    assert found.choice.k[found.choice.chosen].tolist() == [3]
    assert "k = 3" in found.reason
    assert found.search.chosen == found.search.trials[0].candidate
    assert (found.search.chosen.params, found.metrics["stability"]) == ({"k": 3}, 1)


def test_finds_one_cluster_in_an_even_cloud():
    assert cluster(blobs(150)[0], max_k=4).k == 1


def test_labels_every_row_when_k_is_chosen_on_a_sample(monkeypatch):
    monkeypatch.setattr(clustering, "SAMPLE_ROWS", 50)
    points, truth = blobs(200, 100)
    assert cluster(points, max_k=3).labels.tolist() == (truth + 1).tolist()


def test_row_order_changes_nothing():
    points, _ = blobs(80)
    assert cluster(points, k=3).labels.equals(cluster(points[::-1], k=3).labels.sort_index())


def test_weights_pull_the_centre():
    assert cluster(pd.DataFrame({"x": [0.0, 4.0]}), [1, 3], k=1).centres.x.item() == pytest.approx(3)


@pytest.mark.parametrize("k", [None, 5])
@pytest.mark.parametrize("values", [[1.0], [2.0, 2.0, 2.0]])
def test_rows_that_do_not_differ_are_one_cluster(values, k):
    assert cluster(pd.DataFrame({"x": values}), k=k).labels.tolist() == [1] * len(values)


@pytest.mark.parametrize(("baby", "wine"), [(5, 6), (6, 5)])
def test_segments_keep_their_ids_after_a_refresh(baby, wine):
    before = cluster(shoppers(baby=5, wine=5))
    after = cluster(shoppers(baby=baby, wine=wine)[::-1], previous=before.centres)
    assert after.centres.idxmax().equals(before.centres.idxmax())
    assert after.labels.value_counts()[after.centres.idxmax()].tolist() == [baby, wine]


def test_a_new_cluster_gets_a_new_id_even_with_new_columns():
    before = cluster(shoppers(baby=6, wine=5))
    after = cluster(shoppers(baby=4, pets=9, wine=5), previous=before.centres)
    assert after.centres.idxmax().to_dict() == {"baby": 1, "wine": 2, "pets": 3}
