"""What workspace.yaml loads: the project in PALATE_PROJECT, else the current folder's, else the demo."""

import os

from assets_defs.definitions import definitions
from palate.demo import project_or_demo

project = project_or_demo(os.environ.get("PALATE_PROJECT", "."))
defs = definitions(project, project.studies.values())
