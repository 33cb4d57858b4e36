from palate.demo.site import write_site


def test_recipes_and_reviews_come_from_one_crawl(workspace):
    reviews = [{"user_id": "a", "rating": 5, "date": "2024-01-02", "text": "Good"}, {"user_id": "b", "rating": 4}]
    pages = [{"name": f"Soup {n}", "ingredients": ["1 leek"], "minutes": 20, "reviews": reviews[:n]} for n in range(3)]
    source = f'{{ crawl = "{write_site(workspace.root / "site", pages).relative_to(workspace.root)}" }}'
    study = workspace.write(
        f'[study.s]\nkind = "ratings"\ntables.recipes = {source}\ntables.reviews = {source}'
    ).publish()
    recipes = study.table("recipes").sort_values("name")
    assert recipes[["minutes", "n_ratings", "rating"]].fillna(0).to_numpy().tolist() == [
        [20, 0, 0],
        [20, 1, 5],
        [20, 2, 4.5],
    ]
    assert workspace.run().assets("done") == {"crawl", "release", "mlflow"}
