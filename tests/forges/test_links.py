from hypothesis import given
from hypothesis import strategies as st

from gitpolytree.forges import links

from support.properties import seeded, words


@seeded
@given(words, words, st.dictionaries(st.sampled_from("abc"), st.just("https://x/1")))
def test_links_replace_only_their_own_block(above, below, siblings):
    body = above + links.with_links("", {"old": "gone"}, "#1") + below
    linked = links.with_links(body, siblings, None)
    assert linked.startswith(above)
    assert linked.endswith(below)
    assert "gone" not in linked
    assert links.with_links(linked, siblings, None) == linked
