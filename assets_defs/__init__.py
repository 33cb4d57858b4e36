"""Dagster definitions: assets, checks, jobs, schedules and MLflow tracking."""
