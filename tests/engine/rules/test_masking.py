from hypothesis import given, settings
from hypothesis import strategies as st

from engine.rules.masking import masked

text = st.text("ab ", max_size=30).map(str.encode)


@settings(derandomize=True, max_examples=300)
@given(text, st.lists(st.text("ab", min_size=1, max_size=4).map(str.encode), max_size=2), st.integers(0, 30))
def test_a_cut_anywhere_shows_no_more_than_the_whole_does(output, secrets, cut):
    cut = min(cut, len(output))
    pieces = masked(output, 0, cut, secrets) + masked(output, cut, len(output), secrets)

    assert pieces == masked(output, 0, len(output), secrets)
    assert not any(secret in pieces for secret in secrets)
