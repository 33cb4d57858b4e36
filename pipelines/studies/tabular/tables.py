"""The tabular study's one table, whose columns are the user's."""

from pipelines.studies.tabular.settings import TabularSettings
from pipelines.tables.contract import Column, ColumnType, Contract
from pipelines.tables.layout import Layout

LAYOUTS: dict[str, Layout] = {}


def contracts(settings: TabularSettings) -> list[Contract]:
    ids = [*settings.key, *filter(None, [settings.cluster])]
    types: dict[str, ColumnType] = dict.fromkeys(
        [settings.target, *(settings.features or ()), *settings.groups], "guessed"
    )
    types |= dict.fromkeys(ids, "id")
    types |= {settings.time: "date"} if settings.time else {}
    columns = tuple(
        Column(
            name,
            kind,
            "The target." if name == settings.target else "",
            required=name == settings.time,
            target=name == settings.target,
            must_exist=True,
        )
        for name, kind in (types | settings.types).items()
    )
    sample_by = tuple(filter(None, [settings.cluster]))
    description = "One row for each case, with any columns."
    return [
        Contract(
            "rows", description, columns, settings.key, required=True, sample_by=sample_by, keeps_extra_columns=True
        )
    ]
