import gzip

import pandas as pd
import pytest

from palate import PalateError
from palate.demo.grocery import KINDS_OF_SHOPPER


@pytest.fixture(scope="module")
def study(demo):
    return demo("grocery").study


@pytest.fixture(scope="module")
def products(study):
    return study.table("products").set_index("product_id")


@pytest.fixture(scope="module")
def id_of(products):
    return dict(zip(products.name, products.index, strict=True))


def test_finds_the_planted_habits(study):
    assert study.searches["next_basket"].chosen.family == "ranker"
    verdicts = {name: study.findings[name].verdict for name in ("skill", "classic", "new_customers")}
    assert verdicts == {"skill": "yes", "classic": "no", "new_customers": "yes"}
    cost = study.table("tail_cost")
    assert (cost.in_tail >= cost.long_tail).all()
    assert cost.recall_at_10.is_monotonic_decreasing


def test_finds_and_names_the_planted_segments(study):
    segments = study.table("segments")
    assert {frozenset(name.split(", ")) for name in segments.name} == set(map(frozenset, KINDS_OF_SHOPPER))
    assert segments.filter(like="share_of").sum().tolist() == pytest.approx([1] * 4)
    assert set(study.table("rules").segment) == {"all", *segments.segment}


def test_finds_the_planted_pairs(study, products):
    chips = products[products.name.str.endswith("Tortilla Chips")].purchases.idxmax()
    assert study.goes_with([chips], k=1).name.tolist() == ["Salsa"]
    assert study.rules(product_id=chips).iloc[0][["consequent_name", "holds_later"]].tolist() == ["Salsa", True]
    assert len({frozenset(pair) for pair in study.rules(k=4)[["antecedent", "consequent"]].to_numpy()}) == 4


def test_delivers_two_lists_in_stock_for_everyone(study, products, demo):
    root = demo("grocery").root
    lines = pd.read_csv(root / "synthetic/grocery/purchases.csv", dtype=str)
    bought = set(zip(lines.customer_id, lines.product_id, strict=True))
    assert not products.in_stock.all()
    for name, was_bought in (("buy_again", True), ("discovery", False)):
        rows = pd.read_csv(root / f"reports/shop/{name}.csv", dtype=str)
        assert set(rows.customer_id) == set(lines.customer_id)
        assert products.in_stock[rows.product_id].all()
        assert {pair in bought for pair in zip(rows.customer_id, rows.product_id, strict=True)} == {was_bought}


def test_a_query_gives_the_list_that_was_delivered(study):
    delivered = study.table("discovery").query("customer_id == '41'").reset_index(drop=True)
    pd.testing.assert_frame_equal(study.recommend(["41"], only="new"), delivered)


def test_a_number_is_the_same_id_and_a_stranger_gets_a_labelled_fallback(study):
    lists = study.recommend(customers=["new-1", 41], k=3)
    assert lists.customer_id.tolist() == ["new-1"] * 3 + ["41"] * 3
    assert lists.reason.str.startswith("Fallback").tolist() == [True] * 3 + [False] * 3
    assert lists.product_id.tail(3).tolist() == study.recommend(["41"], k=3).product_id.tolist()
    assert "'new-1'" in lists.attrs["note"]


def test_filters_keep_k_or_say_why_not(study, products):
    wines = list(products.query("aisle == 'wine' and in_stock").index)
    three, ten = (study.recommend([41], k=k, aisle="Wine", exclude=wines[4:]) for k in (3, 10))
    assert (len(three), three.attrs) == (3, {})
    assert sorted(ten.product_id) == sorted(wines[:4])
    assert "Only 4 of the 10" in ten.attrs["note"]


def test_a_new_customer_rates_products_and_gets_others_like_them(study):
    assert study.to_rate(k=8).aisle.is_unique
    liked = study.to_rate("baby care", k=3).product_id
    lists = study.recommend(ratings=dict.fromkeys(liked, 5), k=10, long_tail=0.3)
    assert lists.aisle.isin(["baby care", "milk"]).sum() >= 7
    assert lists.in_tail.sum() >= 3
    assert not lists.product_id.isin(liked).any()
    assert study.recommend(ratings=dict.fromkeys(liked, 1)).aisle.isin(["baby care", "milk"]).sum() <= 2


def test_search_and_similar(study, id_of):
    assert study.search("bannanas", k=4).name.str.endswith("Bananas").all()
    assert study.search("zzqv").attrs["note"] == "No match."
    assert study.similar(id_of["Red Wine"], k=2).name.str.endswith(" Red Wine").all()


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda study: study.recommend(), "customers or ratings"),
        (lambda study: study.recommend("41"), "customers"),
        (lambda study: study.recommend(ratings={"1": 9}), "ratings"),
        (lambda study: study.recommend(ratings={"nope": 5}), "no product 'nope'"),
        (lambda study: study.recommend([41], long_tail=2), "long_tail"),
        (lambda study: study.to_rate("wines"), "Did you mean 'wine'"),
        (lambda study: study.rules("9"), "no segment '9'"),
    ],
)
def test_a_bad_request_names_its_fault(study, ask, message):
    with pytest.raises(PalateError, match=message):
        ask(study)


def test_reads_an_instacart_export_and_looks_back_at_the_next_refresh(workspace):
    orders = "order_id,user_id,eval_set,order_number,order_dow,order_hour_of_day,days_since_prior_order\n"
    workspace.write(
        '[study.shop]\nkind = "grocery"\nlayout = "instacart"',
        orders=orders + "70,5,prior,1,2,08,\n30,5,train,2,3,09,8.0\n90,5,test,3,1,10,5.0\n",
        order_products__prior="order_id,product_id,add_to_cart_order,reordered\n70,1,1,0\n",
        products="product_id,product_name,aisle_id,department_id\n1,Oolong,4,6\n2,Assam,4,6\n",
        aisles="aisle_id,aisle\n4,tea\n",
        departments="department_id,department\n6,drinks\n",
    )
    first = workspace.publish().recommend([5], k=1).iloc[0]
    assert first[["name", "aisle", "department"]].tolist() == ["Oolong", "tea", "drinks"]

    later = b"order_id,product_id,add_to_cart_order,reordered\n30,1,1,1\n30,2,2,0\n"
    (workspace.root / "order_products__train.csv.gz").write_bytes(gzip.compress(later))
    assert workspace.publish().recommend([5], k=1).reason[0] == "In 2 of 2 orders"
    assert "lists held 50.0% of the average next order" in (workspace.root / "reports/shop/report.html").read_text()
