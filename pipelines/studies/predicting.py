"""`predict`, for the kinds of study that predict a column."""

from functools import cached_property
from typing import Annotated

import pandas as pd
from pydantic import Field

from pipelines.learn.inputs import Inputs
from pipelines.learn.model import Model
from pipelines.settings import PalateError
from pipelines.studies.study import Study, method
from pipelines.tables.contract import Contract


class PredictingStudy(Study):
    @property
    def inputs(self) -> Contract:
        raise NotImplementedError

    def _prepare(self, rows: pd.DataFrame) -> Inputs:
        raise NotImplementedError

    @cached_property
    def _model(self) -> Model:
        return Model.restore(self.model("predictor")["model"])

    @method
    def predict(
        self,
        frame: pd.DataFrame,
        drivers: Annotated[bool, Field(description="Say what moves each prediction.")] = False,
    ) -> pd.DataFrame:
        """Predict each row, with a 90% interval."""
        rows = self._typed(self.inputs, frame)
        if len(rows) and rows.isna().all(axis=None):
            raise PalateError(f"There is nothing to predict from. Give some of: {', '.join(self.inputs.names)}.")
        return self._model.predict(self._prepare(rows), drivers).set_axis(frame.index)
