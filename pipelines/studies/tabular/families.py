"""The models that compete to predict the target."""

from pipelines.learn.learners import usual_learners

FAMILIES = usual_learners()
