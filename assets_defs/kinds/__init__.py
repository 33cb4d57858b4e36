"""One file of assets for each kind of study."""
