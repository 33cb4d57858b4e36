import pandas as pd
import pytest

from palate.demo.inspections import make_city
from pipelines.studies.inspections.design import build_design
from pipelines.studies.inspections.records import select_records
from pipelines.studies.inspections.reviews import read_reviews
from pipelines.studies.inspections.tables import BUSINESSES, INSPECTIONS, REVIEWS
from pipelines.tables.reader import coerce, empty


def _typed(contract, rows):
    return empty(contract) if rows is None else coerce(contract, pd.DataFrame(rows))


@pytest.fixture(scope="session")
def records_of():
    def build(inspections, businesses=None, scope=(), keep_bulk_entries=False):
        tables = _typed(INSPECTIONS, inspections), _typed(BUSINESSES, businesses)
        return select_records(*tables, (1, 2, 5), scope, 30, keep_bulk_entries)

    return build


@pytest.fixture(scope="session")
def design_of(records_of):
    def build(inspections, businesses=None, reviews=None, planned=None, scope=()):
        records = records_of(inspections, businesses, scope)
        return build_design(records, read_reviews(_typed(REVIEWS, reviews), records), horizon_days=90, seed=0)

    return build


@pytest.fixture(scope="session")
def city(design_of):
    return design_of(**make_city())
