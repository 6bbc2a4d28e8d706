"""Student's t distribution, for whole degrees of freedom. The core install has no SciPy."""

import math


def tail(t: float, freedom: int) -> float:
    """P(T > t), exact to rounding, by the finite series of Abramowitz and Stegun, 26.7.3 and 26.7.4."""
    angle, odd = math.atan2(t, math.sqrt(freedom)), freedom % 2
    cosine = math.cos(angle)
    term, total = cosine**odd, 0.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    within = math.sin(angle) * total
    if odd:
        within = (angle + within) * 2 / math.pi
    return min(max((1 - within) / 2, 0.0), 1.0)


def quantile(share: float, freedom: int) -> float:
    """The t for which P(T < t) is `share`, by bisection of its angle."""
    low, high, scale = -math.pi / 2, math.pi / 2, math.sqrt(freedom)
    for _ in range(48):
        middle = (low + high) / 2
        low, high = (middle, high) if tail(scale * math.tan(middle), freedom) > 1 - share else (low, middle)
    return scale * math.tan(low)
