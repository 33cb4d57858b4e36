"""The tables of an inspections study."""

from pipelines.studies.inspections.layouts import KEEPING_IT_FRESH, LIVES
from pipelines.studies.settings import StudySettings
from pipelines.tables.contract import Column, Contract

_ID_HEADERS = ("restaurant_id", "establishment_id", "facility_id", "license", "camis")
_BUSINESS = Column(
    "business_id", "id", "The business's id.", required=True, aliases=_ID_HEADERS, refers_to="businesses"
)
_SNAPSHOT = "An undated snapshot, used only with `use_snapshots`."

INSPECTIONS = Contract(
    "inspections",
    "One row for each visit, clean ones included.",
    (
        _BUSINESS,
        Column("date", "date", "The day of the visit.", required=True, aliases=("inspection_date",)),
        Column("inspection_id", "id", "The visit's id.", aliases=("id",)),
        Column(
            "type",
            "text",
            "The kind of visit. Words such as follow-up and re-inspection mark one that checks on an earlier visit.",
            aliases=("inspection_type",),
        ),
        Column("minor", "integer", "How many minor violations were found.", target=True, low=0, aliases=("*",)),
        Column("major", "integer", "How many major violations were found.", target=True, low=0, aliases=("**",)),
        Column("severe", "integer", "How many severe violations were found.", target=True, low=0, aliases=("***",)),
        Column(
            "violations",
            "integer",
            "How many in all. Without minor, those that are not major or severe count as minor.",
            target=True,
            low=0,
        ),
    ),
    key=("inspection_id",),
    required=True,
    one_of=("minor", "major", "severe", "violations"),
    sample_by=("business_id",),
)
BUSINESSES = Contract(
    "businesses",
    "One row for each business.",
    (
        Column("business_id", "id", "The business's id.", required=True, aliases=_ID_HEADERS),
        Column("name", "text", "Its name. Businesses of one name count as a chain.", aliases=("dba", "business_name")),
        Column("address", "text", "Its street address, for the worklist."),
        Column("facility_type", "text", "Such as restaurant or school kitchen. `scope` chooses among these."),
        Column("categories", "list", "Such as Bars or Thai. Cuisines are used only with `use_cuisine`."),
        Column("price", "id", "Its price band: 1 to 4, or $ to $$$$."),
        Column("zip", "id", "Its postal code.", aliases=("postal_code", "zip_code", "postcode")),
        Column("neighbourhood", "text", "Its part of town, for the audit.", aliases=("neighborhood", "district")),
        Column("latitude", "number", "Degrees north.", low=-90, high=90, blank_when=0, aliases=("lat",)),
        Column("longitude", "number", "Degrees east.", low=-180, high=180, blank_when=0, aliases=("lon", "lng")),
        Column("stars", "number", f"Its average rating. {_SNAPSHOT}", low=0, high=5),
        Column("review_count", "integer", f"How many reviews it has. {_SNAPSHOT}", low=0),
        Column("checkins", "integer", f"How many check-ins it has. {_SNAPSHOT}", low=0),
        Column("ambience", "list", "Such as casual or romantic."),
        Column("noise", "text", "Such as quiet or loud."),
        Column("open", "flag", "Whether it still trades. Only open businesses are on the worklist.", default=1),
    ),
    key=("business_id",),
    sample_by=("business_id",),
)
REVIEWS = Contract(
    "reviews",
    "One row for each review or tip.",
    (
        _BUSINESS,
        Column("date", "date", "The day it was written.", required=True),
        Column("text", "text", "What it says.", required=True, aliases=("review", "comment")),
        Column("stars", "number", "The writer's rating.", low=1, high=5, blank_when=0, aliases=("rating",)),
        Column("user_id", "id", "The writer's id."),
        Column("user_reviews", "integer", f"How many reviews the writer has. {_SNAPSHOT}", low=0),
        Column("user_stars", "number", f"The writer's average rating. {_SNAPSHOT}", low=0, high=5),
    ),
    sample_by=("business_id",),
)
PLANNED = Contract(
    "planned",
    "One row for each visit to forecast in the submission file.",
    (
        _BUSINESS,
        Column("date", "date", "The day of the visit.", required=True, may_be_future=True),
        Column("inspection_id", "id", "The visit's id.", aliases=("id",)),
    ),
    key=("inspection_id",),
    sample_by=("business_id",),
)

LAYOUTS = {"keeping-it-fresh": KEEPING_IT_FRESH, "lives": LIVES}


def contracts(settings: StudySettings) -> tuple[Contract, ...]:
    return BUSINESSES, INSPECTIONS, REVIEWS, PLANNED
