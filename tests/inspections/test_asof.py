import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from pipelines.text.asof import DatedCounts

owners, days = st.integers(0, 3), st.integers(-5, 12)
texts = st.lists(st.tuples(owners, days, st.integers(0, 3), st.integers(0, 3)), max_size=20)


@given(texts, st.lists(st.tuples(st.integers(-1, 4), days), max_size=10), st.sampled_from([None, 1, 4]))
def test_running_counts_equal_documents_rebuilt_from_earlier_texts(texts, asked, window):
    texts, asked = np.array(texts, int).reshape(-1, 4), np.array(asked, int).reshape(-1, 2)
    dated = DatedCounts.of(sparse.csr_array(texts[:, 2:]), texts[:, 0], texts[:, 1])

    found = dated.before(asked[:, 0], asked[:, 1], window).toarray()

    assert len(found) == len(asked)
    for row, (owner, day) in zip(found, asked, strict=True):
        earlier = (texts[:, 0] == owner) & (texts[:, 1] < day) & (texts[:, 1] >= day - (window or 100))
        assert row.tolist() == texts[earlier, 2:].sum(axis=0).tolist()


def test_answers_keep_their_order_across_batches():
    random = np.random.default_rng(0)
    owners = random.permutation(3000)
    matrix = sparse.csr_array((owners + 1, (np.arange(3000), owners % 1500)))
    asked = random.permutation(3000)

    found = DatedCounts.of(matrix, owners, np.zeros(3000, int)).before(asked, np.ones(3000, int))

    assert (found.sum(axis=1) == asked + 1).all()
