"""The models that compete to predict a rating."""

from pipelines.learn.learners import NeighboursLearner, usual_learners
from pipelines.studies.ratings.features import FLAGS

FAMILIES = [
    *usual_learners(("minutes", "calories", "n_steps", "n_ingredients", "total_fat_pdv", "sugar_pdv", *FLAGS)),
    NeighboursLearner(
        "knn_minutes_calories",
        "k-NN by minutes and calories",
        {"n_neighbors": [5]},
        ("classic",),
        ("minutes", "calories"),
    ),
]
