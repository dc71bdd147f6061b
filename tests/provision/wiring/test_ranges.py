import pytest

from gitpolytree.provision.installers import Language
from gitpolytree.provision.wiring import ranges


@pytest.mark.parametrize(
    ("language", "wanted", "inside", "outside"),
    [
        (Language.PYTHON, ">=3.1,<4", "3.2.0.dev0", "4.0"),
        (Language.PYTHON, ">=3.2", "3.2.0.dev0", "3.1"),
        (Language.PYTHON, "^1.2", "1.9", "2.0"),
        (Language.PYTHON, "1.2", "1.2.0", "1.3"),
        (Language.NODE, "^18 || ^19", "19.1.0", "20.0.0"),
        (Language.NODE, ">= 1.2 < 2", "1.2.0", "2.0.0"),
        (Language.RUST, "0.3", "0.3.9", "0.4.0"),
        (Language.RUST, ">=1.2, <1.5", "1.4.0", "1.5.0"),
    ],
)
def test_each_language_has_its_own_ranges(language, wanted, inside, outside):
    assert not ranges.excludes(language, wanted, inside)
    assert ranges.excludes(language, wanted, outside)


@pytest.mark.parametrize("language", [Language.PYTHON, Language.NODE, Language.RUST])
@pytest.mark.parametrize("wanted", ["*", "latest", "workspace:^", "github:a/b#v1", "file:../x"])
def test_what_is_no_range_excludes_nothing(language, wanted):
    assert not ranges.excludes(language, wanted, "1.0.0")
