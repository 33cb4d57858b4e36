"""Palate beside its peers (`make bench`) and at full size (`make bench-size`). Both read the folder in PALATE_DATA."""
