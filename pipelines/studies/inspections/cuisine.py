"""Cuisine is a proxy for the owner's ethnicity. This tells it from what else a category or a word may say."""

import numpy as np
import pandas as pd
from scipy import sparse

from pipelines.text.tokens import Counts, count_items, words

NO_CUISINE = "none listed"

# Only these say how a place serves, not whose food. Any category that is not listed is treated as a cuisine.
_FORMATS = """
    adult entertainment; arts & entertainment; bakeries; bakery; bar; bars; breakfast & brunch; breweries; buffet;
    buffets; cafe; cafes; cafeteria; caterer; caterers; cocktail bars; coffee & tea; convenience stores; dance clubs;
    deli; delis; desserts; diner; diners; dive bars; donuts; event planning & services; fast food; food; food court;
    food delivery services; food stands; food truck; food trucks; gastropubs; grocery; hotels; hotels & travel;
    ice cream & frozen yogurt; juice bars & smoothies; lounges; music venues; nightlife; pub; pubs; restaurant;
    restaurants; salad; sandwiches; shopping; specialty food; sports bars; takeaway; venues & event spaces; wine bars
"""
_PEOPLES = """
    afghan african american arab arabic armenian asian bangladeshi basque belgian brazilian british burmese cajun
    cambodian cantonese caribbean china chinese colombian creole cuban dominican eastern ethiopian ethnic european
    filipino french german greek haitian halal hawaiian himalayan hungarian india indian indonesian iranian irish
    italian italy jamaican japan japanese jewish korean kosher latin latino lebanese malaysian mediterranean mex
    mexican mexico mongolian moroccan nepalese pakistani persian peruvian polish portuguese puerto rican russian
    salvadoran senegalese sichuan somali soul spanish szechuan taiwanese thai tibetan turkish venezuelan vietnamese
"""
_DISHES = """
    arepa authentic baklava banh bao bibimbap biryani bulgogi burrito cannoli carnitas chinatown chow curry dim dosa
    dumpling empanada enchilada falafel gnocchi guacamole gyro hummus injera jerk kebab kimchi lassi maki masala mein
    miso naan nigiri noodle pad paella paneer pasta pho pita pizza plantain pupusa quesadilla ramen rangoon ravioli
    rice salsa samosa sashimi shawarma sushi taco tamale tandoori tapas tempura teriyaki tikka tofu tortilla udon
    wonton
"""
_LEAST_TEXTS, _TELLING_SHARE, _TELLING_LIFT = 10, 0.5, 3


def is_format(category: str) -> bool:
    return category.strip().casefold() in map(str.strip, _FORMATS.split(";"))


def names_a_cuisine(label: str) -> bool:
    return not set(words(label)).isdisjoint((_PEOPLES + _DISHES).split())


def main_cuisine(categories: pd.Series) -> pd.Series:
    """One cuisine for each business: one that names a people comes first, and then the commonest."""
    listed = count_items(categories)
    cuisines = [name for name in listed.commonest(least_texts=1) if not is_format(name)]
    cuisines.sort(key=lambda name: set(words(name)).isdisjoint(_PEOPLES.split()))
    has = np.column_stack([listed.of(cuisines).toarray() > 0, np.ones(len(categories), bool)])
    return pd.Series(np.array([*cuisines, NO_CUISINE])[has.argmax(axis=1)], categories.index, dtype="str")


def cuisine_words(counts: Counts, cuisines: pd.Series) -> set[str]:
    """Words that give a cuisine away: known ones, and any that these reviews use mostly for one cuisine.

    `cuisines` holds the cuisine of each review's restaurant.
    """
    codes, names = pd.factorize(cuisines.where(cuisines != NO_CUISINE))
    known = {*_PEOPLES.split(), *_DISHES.split(), *words(" ".join(names))}
    known |= {f"{word}s" for word in known}
    if not len(names):
        return known
    (reviews,) = np.nonzero(codes >= 0)
    members = sparse.csr_array((np.ones(len(reviews), np.float32), (codes[reviews], reviews)), (len(names), len(codes)))
    uses = (members @ counts.matrix.sign()).tocoo()
    texts = counts.texts_per_term()[uses.col]
    share, fair_share = uses.data / texts, members.sum(axis=1)[uses.row] / len(codes)
    telling = (texts >= _LEAST_TEXTS) & (share >= _TELLING_SHARE) & (share >= _TELLING_LIFT * fair_share)
    return known | set(counts.terms[uses.col[telling]])
