"""Data Docs: Great Expectations' own pages for a study's suites and their results."""

import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import great_expectations as gx
from great_expectations.core import ExpectationSuiteValidationResultSchema, RunIdentifier
from great_expectations.data_context.types.resource_identifiers import (
    ExpectationSuiteIdentifier,
    ValidationResultIdentifier,
)

from expectations.validation import quiet_context


def write_data_docs(validations: Iterable[Mapping[str, Any]], folder: Path) -> None:
    """Replace the site in `folder`. It starts at index.html."""
    with TemporaryDirectory() as draft:
        site = {
            "class_name": "SiteBuilder",
            "show_how_to_buttons": False,
            "store_backend": {"class_name": "TupleFilesystemStoreBackend", "base_directory": draft},
            "site_index_builder": {"class_name": "DefaultSiteIndexBuilder"},
        }
        context = quiet_context(data_docs_sites={"palate": site})
        for validation in validations:
            name, run = validation["suite"]["name"], RunIdentifier("palate")
            context.suites.add(gx.ExpectationSuite(**validation["suite"]))
            result = ExpectationSuiteValidationResultSchema().load(validation["result"])
            result.meta["run_id"] = run
            key = ValidationResultIdentifier(ExpectationSuiteIdentifier(name), run, name)
            context.validation_results_store.set(key, result)
        context.build_data_docs()
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(draft, folder, dirs_exist_ok=True)
