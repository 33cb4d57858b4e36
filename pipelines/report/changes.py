"""What changed since the last release, in sentences."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from pipelines.finding import Finding, figure
from pipelines.learn.choice import Search
from pipelines.tables.drift import shift

_NOTABLE_SHIFT = 0.1


def changes(before: Mapping[str, Any], after: Mapping[str, Any], hindsight: Sequence[str]) -> list[str]:
    """Compare two releases' manifests."""
    same_data = before["data_hash"] == after["data_hash"]
    data, fared = (["The data is the same."], []) if same_data else (_data_changes(before, after), list(hindsight))
    return fared + data + _setting_changes(before, after) + _result_changes(before, after, same_data)


def _data_changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    earlier = {account["table"]: account for account in before["accounts"]}
    counts, drifts = [], []
    for account in after["accounts"]:
        name, old = account["table"], earlier.get(account["table"], {"kept": 0, "profile": {}})
        counts.append(f"{name} {account['kept']:,} ({account['kept'] - old['kept']:+,})")
        by_chance = 2 * (1 / account["kept"] + 1 / max(old["kept"], 1)) ** 0.5
        for column, sketch in old["profile"].items():
            moved = shift(sketch, account["profile"].get(column, {"blank": 1}))
            if moved > max(_NOTABLE_SHIFT, by_chance):
                drifts.append(f"{name}.{column} ({moved:.0%} of rows)")
    drift = f"The values shifted in {', '.join(drifts)}." if drifts else "No column's values shifted notably."
    return [f"Rows: {', '.join(counts)}.", drift]


def _setting_changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    return [
        f"The setting {name} went from {_written(old)} to {_written(value)}."
        for name, value in after["settings"].items()
        if (old := before["settings"].get(name, value)) != value
    ]


def _written(setting: Any) -> str:
    return "unset" if setting in (None, {}, [], "") else json.dumps(setting, ensure_ascii=False)


def _result_changes(before: Mapping[str, Any], after: Mapping[str, Any], same_data: bool) -> list[str]:
    sentences = []
    for name in after["searches"].keys() & before["searches"].keys():
        old, new = (Search.from_json(release["searches"][name]).chosen for release in (before, after))
        if old != new:
            sentences.append(f"The choice for {name} went from {old.label} to {new.label}.".replace("_", " "))
    if after["searches"] and not sentences:
        sentences.append("The same models were chosen.")
    scores = [
        f"{name.replace('_', ' ')} from {figure(before['metrics'][name])} to {figure(value)}"
        for name, value in after["metrics"].items()
        if name in before["metrics"] and figure(before["metrics"][name]) != figure(value)
    ]
    if scores:
        caveat = "" if same_data else " They were scored on different data, so they are not comparable."
        sentences.append(f"Scores: {'; '.join(scores[:6])}.{caveat}")
    for name, saved in after["findings"].items():
        new_verdict, old_verdict = Finding(**saved).verdict, Finding(**before["findings"].get(name, saved)).verdict
        if new_verdict != old_verdict:
            sentences.append(f"“{saved['question']}” went from {old_verdict} to {new_verdict}.")
    return sorted(sentences)
