import pandas as pd
import pytest

from pipelines.studies.grocery.shop import build_shop
from pipelines.studies.grocery.tables import PRODUCTS, PURCHASES
from pipelines.tables.reader import coerce, empty


@pytest.fixture(scope="session")
def shop_of():
    def build(purchases, products=None):
        typed = empty(PRODUCTS) if products is None else coerce(PRODUCTS, pd.DataFrame(products))
        return build_shop(coerce(PURCHASES, pd.DataFrame(purchases)), typed)

    return build
