"""The media study's tables."""

from pipelines.studies.media.settings import MediaSettings
from pipelines.tables.contract import Column, Contract
from pipelines.tables.layout import Layout

_ITEM_ALIASES = ("slug", "movie_id", "game_id", "show_id", "title_id")

ITEMS = Contract(
    "items",
    "One row for each game, film or show.",
    (
        Column("item_id", "id", "Identifies the title, across types.", required=True, aliases=("id", *_ITEM_ALIASES)),
        Column(
            "title", "text", "Its name. Editions and franchises are told from it.", required=True, aliases=("name",)
        ),
        Column("type", "text", "Such as game, movie or tv.", aliases=("kind", "medium")),
        Column("summary", "text", "What it is about.", aliases=("description", "plot", "overview", "synopsis")),
        Column("genres", "list", "Its genres.", aliases=("genre",)),
        Column(
            "released",
            "date",
            "When it came out. A year is enough.",
            may_be_future=True,
            aliases=("release_date", "year"),
        ),
    ),
    key=("item_id",),
    sample_by=("item_id",),
)
PAIRS = Contract(
    "pairs",
    "A reviewer and a title to predict the score of.",
    (
        Column("reviewer_id", "id", "A user or critic. A blank or unknown one is a stranger."),
        Column("item_id", "id", "A title. An unknown one is taken as new."),
        Column("role", "text", "user or critic. By default it is looked up, among the users first."),
    ),
)
LAYOUTS: dict[str, Layout] = {}


def contracts(settings: MediaSettings) -> list[Contract]:
    return [ITEMS, _reviews("user", settings.user_scale), _reviews("critic", settings.critic_scale)]


def _reviews(role: str, scale: tuple[float, float]) -> Contract:
    score = f"Within {role}_scale. 0 is a real score."
    names = (role, f"{role}_id", "reviewer", "author", "publication")
    return Contract(
        f"{role}_reviews",
        f"One row for each {role}'s review of a title.",
        (
            Column("item_id", "id", "The title reviewed.", required=True, refers_to="items", aliases=_ITEM_ALIASES),
            Column("reviewer_id", "id", f"The {role}.", required=True, aliases=names),
            Column("score", "number", score, required=True, low=scale[0], high=scale[1], aliases=("rating", "stars")),
            Column("text", "text", f"What the {role} wrote.", aliases=("review", "quote", "comment")),
            Column("date", "date", "When it was written.", aliases=("timestamp",)),
        ),
        key=("item_id", "reviewer_id"),
        sample_by=("item_id",),
    )
