import random
import string
from functools import cache


@cache
def unique_text(seed, words=60):
    """Made-up words that resemble no other seed's."""
    rng = random.Random(str(seed))
    return " ".join("".join(rng.choices(string.ascii_lowercase, k=rng.randint(5, 9))) for _ in range(words))
