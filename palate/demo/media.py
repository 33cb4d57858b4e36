"""A synthetic review site, with planted tastes, franchises, harsher users and a few reviews that belie their score."""

from pathlib import Path

import numpy as np
import pandas as pd

_WORLDS = {
    "Science fiction": "starship orbit android colony signal nebula reactor comet pilot alien gravity station",
    "Fantasy": "dragon kingdom wizard sword prophecy castle spell throne elf quest rune giant",
    "Crime": "detective heist alibi witness ransom smuggler verdict precinct forgery suspect vault motive",
    "Horror": "ghost cellar curse nightmare ritual graveyard shadow asylum monster seance crypt fog",
    "Sport": "coach league rookie stadium trophy rival season captain marathon referee derby medal",
    "Romance": "wedding letter courtship summer promise dance sweetheart reunion garden kiss diary vow",
}
_ADJECTIVES = (
    "Amber Broken Crimson Distant Eternal Fallen Gilded Hidden Iron Last Midnight Northern Pale Quiet Restless Silver "
    "Twin Velvet Wild Winter"
)
_VERDICTS = (
    "awful dreadful tedious broken lifeless",
    "dull clumsy forgettable shallow uneven",
    "decent passable adequate ordinary familiar",
    "good enjoyable solid charming clever",
    "superb brilliant wonderful gripping unforgettable",
)
_ASPECTS = "story pacing music ending cast dialogue design opening"
_TYPES = ("game", "movie", "tv")
_N_WORKS, _N_SEQUELS, _N_EDITIONS, _N_UNSCORED = 150, 18, 6, 9
_MISMATCHED = 0.01


def tables(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    items = _items(rng)
    scored = items.drop(items.index[_N_WORKS - _N_UNSCORED : _N_WORKS])
    return {
        "items": items.drop(columns=["quality", "fame", "world"]),
        "user_reviews": _reviews(rng, scored, "user", people=260, each=12, top=10, usual=0.62, noise=0.13),
        "critic_reviews": _reviews(rng, scored, "critic", people=24, each=50, top=100, usual=0.7, noise=0.07),
    }


def write(folder: Path, rng: np.random.Generator) -> str:
    lines = ["[study.titles]", 'kind = "media"', 'encoder = "none"']
    for name, table in tables(rng).items():
        table.to_csv(folder / f"{name}.csv", index=False)
        lines.append(f'tables.{name} = "synthetic/media/{name}.csv"')
    return "\n".join(lines)


def _items(rng: np.random.Generator) -> pd.DataFrame:
    nouns = np.array([words.split() for words in _WORLDS.values()])
    names = [
        (f"{adjective} {noun.title()}", world)
        for adjective in _ADJECTIVES.split()
        for world, words in enumerate(nouns)
        for noun in words
    ]
    works = pd.DataFrame(names, columns=["title", "world"]).sample(_N_WORKS, random_state=rng, ignore_index=True)
    works["type"] = rng.choice(_TYPES, _N_WORKS)
    sequels = works.iloc[np.arange(_N_SEQUELS) // 3].assign(title=lambda rows: rows.title + [" 2", " 3", " 4"] * 6)
    editions = works.head(_N_EDITIONS).assign(title=lambda rows: rows.title + ": Deluxe Edition")
    items = pd.concat([works, sequels, editions], ignore_index=True)
    plot = "A synthetic tale of the {} and the {}, in which a {} meets a {} and one {} changes the {}."
    return items.assign(
        item_id=items.title.str.lower().str.replace(r"\W+", "-", regex=True),
        summary=[plot.format(*rng.choice(nouns[world], 6, replace=False)) for world in items.world],
        genres=np.array(list(_WORLDS))[items.world],
        released=rng.integers(1995, 2025, len(items)),
        quality=rng.normal(0, 0.11, len(items)),
        fame=rng.lognormal(0, 0.6, len(items)),
    )


def _reviews(
    rng: np.random.Generator,
    items: pd.DataFrame,
    role: str,
    *,
    people: int,
    each: int,
    top: int,
    usual: float,
    noise: float,
) -> pd.DataFrame:
    """People like some genres, in every type. They pick those more often, and score them higher."""
    liking = rng.normal(0, 1, (people, len(_WORLDS)))[:, items.world]
    pull = np.log(items.fame.to_numpy()) + liking + rng.gumbel(size=liking.shape)
    person, item = np.nonzero((-pull).argsort(axis=1).argsort(axis=1) < rng.poisson(each, (people, 1)))
    felt = usual + items.quality.to_numpy()[item] + rng.normal(0, 0.07, people)[person]
    felt = (felt + 0.13 * (liking[person, item] - 0.7) + rng.normal(0, noise, len(item))).clip(0, 1)
    mismatched = rng.random(len(item)) < _MISMATCHED

    verdicts, nouns = (np.array([words.split() for words in lists]) for lists in (_VERDICTS, _WORLDS.values()))
    mood = np.digitize(felt[:, None] + rng.normal(0, 0.07, (len(item), 3)), [0.3, 0.52, 0.68, 0.84])
    words = np.column_stack(
        [
            nouns[items.world.to_numpy()[item, None], rng.integers(0, nouns.shape[1], (len(item), 2))],
            rng.choice(_ASPECTS.split(), (len(item), 2)),
            verdicts[mood, rng.integers(0, verdicts.shape[1], mood.shape)],
        ]
    )
    text = "The {2} is {4} and the {3} is {5}. All that about the {0} and the {1} feels {6}."
    released = pd.to_datetime(items.released.to_numpy()[item].astype(str), format="%Y")
    return pd.DataFrame(
        {
            "item_id": items.item_id.to_numpy()[item],
            "reviewer_id": [f"{role}-{number + 1}" for number in person],
            "score": (np.where(mismatched, felt < 0.6, felt) * top).round().astype(int),
            "text": [text.format(*row) for row in words],
            "date": released + pd.to_timedelta(rng.integers(0, 700, len(item)), "D"),
        }
    )
