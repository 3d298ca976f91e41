"""What a failed copy or a bad disk does to a file, as a Hypothesis strategy."""

from functools import partial

from hypothesis import strategies as st


def damages():
    """Functions from a file's bytes to those bytes cut short, or with a few overwritten."""
    places = st.one_of(st.integers(0, 160), st.integers(0, 10**6))  # headers matter most
    return st.builds(partial, st.just(_damaged), places, st.binary(max_size=4))


def _damaged(place, junk, whole):
    place %= len(whole)
    return whole[:place] + junk + (whole[place + len(junk) :] if junk else b"")
