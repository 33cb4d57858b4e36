"""The logic: plain typed functions over frames and arrays."""

import os

# Libraries read these when they are imported, and every way into Palate imports this package first.
_QUIET_DEFAULTS = {
    "DO_NOT_TRACK": "1",
    "DAGSTER_DISABLE_TELEMETRY": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # By default a server that is down is retried for four minutes.
    "MIMALLOC_PURGE_DELAY": "0",  # Or Arrow keeps the memory of each freed column, which NumPy cannot reuse.
    "ORT_DISABLE_TELEMETRY": "1",
    # Idle threads spin briefly, then sleep. Sleeping at once slows boosting on small tables up to tenfold, and
    # spinning on slows it a hundredfold when cores are shared.
    "OMP_WAIT_POLICY": "passive",
    "GOMP_SPINCOUNT": "1000",
    "OPENBLAS_THREAD_TIMEOUT": "20",  # 2**20 cycles. NumPy and SciPy each have threads, which take turns.
}
for _name, _value in _QUIET_DEFAULTS.items():
    os.environ.setdefault(_name, _value)
