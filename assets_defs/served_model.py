"""The model that MLflow registers: the release's own `predict`, as code. It needs Palate installed."""

from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from pipelines.store.folder import Folder
from pipelines.store.releases import Release
from pipelines.studies.kinds import open_study


class ServedModel(PythonModel):  # type: ignore[misc]
    _skip_type_hint_validation = True

    def load_context(self, context: Any) -> None:
        self.study: Any = open_study(Release(Folder.at(context.artifacts["release"])))

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        return self.study.predict(pd.DataFrame(model_input))


set_model(ServedModel())
