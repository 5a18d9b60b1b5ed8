from itertools import count
from pathlib import Path

import pytest

from pullweight.core import atomic
from pullweight.core.atomic import replacing, rewriting_folder
from pullweight.core.errors import UsageError
from tests.files.reading import full_disk, saved

OLD = {"index.html": "old", "gone.html": "old", "a/1.html": "old", "a/2.html": "old", "b/1.html": "old"}
THEIRS = {"CNAME": "theirs", ".git/HEAD": "theirs", "b/notes.txt": "theirs"}
NEW = {"index.html": "new", "a/1.html": "new", "b/2.html": "new", "c/d/1.html": "new"}


def fill(folder, files):
    for name, text in files.items():
        saved(folder, text, name)


def held(folder):
    return {each.relative_to(folder).as_posix(): each.read_text() for each in folder.rglob("*") if each.is_file()}


def rewrite(folder, files=NEW):
    with rewriting_folder(folder, OLD.__contains__) as draft:
        fill(draft, files)


def fail_moves(monkeypatch, error, failing):
    move, numbers = Path.replace, count()

    def replace(source, target):
        if next(numbers) in failing:
            raise error
        return move(source, target)

    monkeypatch.setattr(Path, "replace", replace)


@pytest.mark.parametrize(("refusals", "expected"), [(2, "new"), (3, "old")])
def test_a_file_that_a_reader_holds_on_windows_is_tried_again(tmp_path, monkeypatch, refusals, expected):
    monkeypatch.setattr(atomic, "_RETRY_SECONDS", (0, 0))
    fail_moves(monkeypatch, PermissionError(13, "Access is denied"), range(refusals))
    path, message = saved(tmp_path, "old"), None
    try:
        with replacing(path) as draft:
            draft.write_text("new")
    except UsageError as error:
        message = str(error)
    assert held(tmp_path) == {path.name: expected}
    assert message == (None if expected == "new" else f"Cannot write {path}: Access is denied.")


def test_a_folder_gets_the_new_files_and_keeps_those_of_others(tmp_path):
    fill(tmp_path, OLD | THEIRS)
    identity = tmp_path.stat().st_ino
    rewrite(tmp_path)
    assert held(tmp_path) == NEW | THEIRS
    assert tmp_path.stat().st_ino == identity


def test_a_new_folder_is_there_whole_or_not_at_all(tmp_path):
    with pytest.raises(UsageError, match="File too large"), full_disk(2):
        rewrite(tmp_path / "a" / "site")
    assert not list(tmp_path.iterdir())
    rewrite(tmp_path / "a" / "site")
    assert held(tmp_path / "a" / "site") == NEW


@pytest.mark.parametrize("name", ["CNAME", "b/notes.txt", ".git", "CNAME/1.html"])
def test_a_file_of_others_is_never_replaced(tmp_path, name):
    fill(tmp_path, OLD | THEIRS)
    with pytest.raises(UsageError, match="would replace"):
        rewrite(tmp_path, NEW | {name: "new"})
    assert held(tmp_path) == OLD | THEIRS


@pytest.mark.parametrize("step", range(8))
@pytest.mark.parametrize(("error", "raised"), [(KeyboardInterrupt, KeyboardInterrupt), (OSError, UsageError)])
def test_a_folder_is_as_it_was_after_a_stop_at_any_step(tmp_path, monkeypatch, step, error, raised):
    fill(tmp_path, OLD | THEIRS)
    fail_moves(monkeypatch, error, [step])
    with pytest.raises(raised):
        rewrite(tmp_path)
    assert held(tmp_path) == OLD | THEIRS


def test_old_files_are_kept_aside_if_even_undoing_fails(tmp_path, monkeypatch):
    fill(tmp_path, OLD)
    fail_moves(monkeypatch, OSError, range(1, 99))
    with pytest.raises(UsageError):
        rewrite(tmp_path)
    assert list(held(tmp_path).values()).count("old") == len(OLD)
