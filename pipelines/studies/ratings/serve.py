import pandas as pd

from pipelines.learn.inputs import Inputs
from pipelines.studies.predicting import PredictingStudy
from pipelines.studies.ratings import features
from pipelines.studies.ratings.tables import DRAFTS
from pipelines.tables.contract import Contract


class RatingsStudy(PredictingStudy):
    @property
    def menu(self) -> dict[str, str]:
        return {"predict": "Rate a draft"}

    @property
    def inputs(self) -> Contract:
        return DRAFTS

    def _prepare(self, rows: pd.DataFrame) -> Inputs:
        # A draft without a date is taken as published on the data's last day.
        today = pd.Timestamp(self.release.manifest["last_date"])
        return features.inputs(features.describe(rows.fillna({"submitted": today})))
