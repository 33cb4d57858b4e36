"""Great Expectations suites, derived from the table contracts."""
