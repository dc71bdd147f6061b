from gitpolytree.git.commits import Commit
from gitpolytree.history import new_forms


def commit(name, subject, time=1):
    return Commit(name, (), "Test", "test@example.invalid", time, "test@example.invalid", subject)


def test_a_reworded_commit_is_known_by_its_author_and_date():
    old, new = commit("old", "Add it"), commit("new", "Add the cart")
    assert new_forms.find([old], [commit("other", "Add it", time=2), new]) == {old: new}


def test_a_commit_from_the_same_second_is_not_a_second_form():
    old, new = commit("old", "Add it"), commit("new", "Add it")
    assert new_forms.find([old], [commit("other", "Test it"), new]) == {old: new}


def test_one_commit_is_not_the_new_form_of_two():
    first, second, new = commit("first", "wip"), commit("second", "wip"), commit("new", "wip")
    assert new_forms.find([first, second], [new]) == {first: new}


def test_plain_copies_leave_out_what_was_reworded():
    assert new_forms.plain_copies([commit("old", "Add it")], [commit("new", "Add more")]) == {}
