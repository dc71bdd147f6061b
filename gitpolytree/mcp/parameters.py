"""The parameters that several tools have, with the words that a model reads for each."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

SetName = Annotated[
    str | None, Field(description="The set's name or branch; by default, the current one")
]
Repos = Annotated[
    Sequence[str], Field(description="Each a known repo's name or an @group, optionally with :BASE")
]
Members = Annotated[Sequence[str], Field(description="Only these members; by default, all")]
Team = Annotated[str | None, Field(description="The name of a team of sets")]
Existing = Annotated[bool, Field(description="Use the branch where it exists already")]
DryRun = Annotated[bool, Field(description="Only say what would be done")]
Offset = Annotated[int, Field(ge=0, description="The next_offset of the previous reply")]
