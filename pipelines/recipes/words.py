"""The words that surround a food's name in an ingredient line. English only."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ONE_TO_TWELVE = "one two three four five six seven eight nine ten eleven twelve"
NUMBERS = {word: float(value) for value, word in enumerate(_ONE_TO_TWELVE.split(), start=1)} | {
    "fifteen": 15.0,
    "sixteen": 16.0,
    "eighteen": 18.0,
    "twenty": 20.0,
    "half": 0.5,
}

SIZES = word_set(
    """large medium small lg md med sm jumbo big tiny extra-large x-large medium-size medium-sized medium-large
    medium-small medium-to-large small-to-medium size sized thumb-sized thumb-size bite-sized bite-size even-sized"""
)

PREPARATIONS = word_set(
    """beaten boiled boned chilled chopped cleaned cooked cooled cored cracked crumbled crushed cubed deseeded
    deveined diced divided drained grated halved hard-boiled hard-cooked hulled julienned juiced leveled mashed melted
    milled minced packed peeled picked poached pureed quartered rinsed scrubbed seeded separated shaken shaved shelled
    shredded shucked sieved sifted skinned sliced slivered snipped softened squeezed steamed stemmed strained thawed
    toasted torn trimmed uncooked unsifted warmed washed zested lukewarm well-shaken room-temperature
    fresh-squeezed"""
)

ADVERBS = word_set("coarsely finely firmly freshly lightly loosely roughly thickly thinly tightly very well")

# These say nothing of the food when they come before it.
FILLERS = word_set(
    """about additional approx approximately around at couple each few garnish generous heaped heaping least level
    more of only rounded scant several some the up x from"""
)

# These qualify a unit ("2 thick slices") but also a food ("thick yogurt").
UNIT_ADJECTIVES = word_set("good thin thick long fat plump whole full fresh extra little")

# A name ends before any of these.
NAME_ENDS = word_set(
    """about approximately as at cut dissolved diluted for from if like optional plus preferably such that to soaked
    weighing - +"""
)

# A comma after one of these does not end the name: "boneless, skinless chicken".
ADJECTIVES = word_set(
    """boneless skinless bone-in skin-on fresh ripe firm raw cold hot warm unsalted unsweetened sweetened organic
    plain dried whole unbleached crusty soft good good-quality natural creamy smooth lean free-range thick thin fine
    coarse frozen canned pitted roasted salted unpeeled sweet dry light dark mild young tart crisp long full-fat
    low-fat nonfat fat-free"""
)

# Left out of the name, but they can make it another ingredient: cooked rice, grated ginger.
FORMS = word_set("canned cooked crushed grated ground minced")

# "juice of 2 limes" is lime juice, as is "2 limes, juiced".
PARTS = (
    dict.fromkeys(("juice", "juiced", "pulp"), "juice")
    | dict.fromkeys(("zest", "zested", "rind", "peel"), "zest")
    | dict.fromkeys(("yolk", "yolks"), "yolk")
    | dict.fromkeys(("white", "whites"), "white")
)

# Leaving one of these out of a name leaves the same ingredient, unless the table lists the longer name.
DESCRIPTORS = ADJECTIVES - {"sweet"} | word_set(
    """active baby best bittersweet blanched bleached boiling canned chunky crunchy extra flaked granulated ground
    instant leaf low mini miniature overripe pitted prepared pure real reduced refined regular semi semisweet sharp
    sodium solid sprig superfine super sweet unrefined unsulfured virgin warm yellow"""
)

# An unknown word before one of these makes another food (teff flour, cashew milk), not a variety (Fuji apples).
BASES = word_set("butter chocolate cream egg flour milk nut oil pepper sugar water wine corn bread pea bean")

# Like the table's own foods ("apple butter"), these make something else of the name that follows them.
OTHER_FOODS = word_set("and with in not without cookie candy cake pie ice candied pickled nutritional brewer fried")

# Real words that are one letter from a word of the table.
NOT_SLIPS = word_set("batter bitter better baton cheery chick chard chive custard marrow paste pasty sherbet stake")
