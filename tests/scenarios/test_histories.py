"""Random histories: following `next:` loses no change, and brings back none that was purged.

POLY_TEST_RUNS=2000 runs that many, and POLY_TEST_SEED says where the seeds begin.
"""

import os
import random

import pytest

from support.story import Story

EVENTS = {
    Story.we_commit: 5,
    Story.we_amend: 2,
    Story.we_amend_with_poly: 2,
    Story.we_pull: 2,
    Story.we_revert: 1,
    Story.we_merge_and_adapt: 1,
    Story.we_rebase_by_hand: 1,
    Story.we_keep_notes: 1,
    Story.we_sync: 2,
    Story.we_sync_and_undo: 2,
    Story.we_land: 1,
    Story.we_follow_next: 4,
    Story.base_moves: 4,
    Story.base_is_rewritten: 2,
    Story.parent_is_squashed: 1,
    Story.mate_pushes: 2,
    Story.mate_picks: 1,
    Story.feature_is_squashed: 2,
}
FIRST_SEED = int(os.environ.get("POLY_TEST_SEED", 0))
RUNS = int(os.environ.get("POLY_TEST_RUNS", 15))


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + RUNS))
def test_no_change_is_lost_or_comes_back(direct, seed):
    chance = random.Random(seed)
    story = Story(direct, chance)
    try:
        story.we_commit()
        for event in chance.choices(list(EVENTS), list(EVENTS.values()), k=12):
            story.steps.append(event.__name__)
            event(story)
            story.check()
        story.check_the_end()
    finally:
        print(*story.steps, sep="\n")
