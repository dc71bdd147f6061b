import pytest

from gitpolytree.forges.base import parse_url


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("git@github.com:acme/api.git", ("github.com", "acme/api")),
        (
            "https://user:token@GitLab.example.com:8443/a/b/c.git/",
            ("gitlab.example.com:8443", "a/b/c"),
        ),
        ("ssh://git@host.example:2222/acme/api", ("host.example", "acme/api")),
        ("git+ssh://git@github.com/acme/api.git", ("github.com", "acme/api")),
        ("/srv/api.git", None),
        ("../api", None),
        ("file:///srv/api.git", None),
    ],
)
def test_a_remote_url_gives_its_host_and_project(url, expected):
    assert parse_url(url) == expected
