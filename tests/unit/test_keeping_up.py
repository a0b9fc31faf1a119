"""Old records, a clock that jumps, and a long board."""

from datetime import UTC

from hypothesis import given, settings
from hypothesis import strategies as st

from shiftlog.board import news, posts
from shiftlog.board.news import BoardNews, Bookmark
from shiftlog.journal import retention
from shiftlog.journal.store import Journal
from shiftlog.notes.writing import writer
from shiftlog.times.clock import Now

DAY, START = 86400, 1.7e9


def test_a_clock_that_jumps_ahead_is_not_trusted_until_the_time_has_really_passed(tmp_path):
    with Journal(tmp_path / "journal.db", owner="pat") as journal:

        def trusted(wall, awake, boot="one"):
            return retention.trusted_time(journal.db, Now(START + wall, awake, boot)) - START

        assert trusted(0, 100) == 0
        assert trusted(730 * DAY, 112) < 2 * 3600
        assert trusted(730 * DAY, 5, "two") < 3 * 3600
        assert trusted(DAY / 2, DAY / 2, "two") == DAY / 2
        assert trusted(3 * DAY, 1.5 * DAY, "two") == 3 * DAY  # it slept for most of that


@settings(max_examples=40)
@given(st.lists(st.sampled_from(["post", "same", "by hand", "edit", "look"]), max_size=25))
def test_reading_on_from_a_bookmark_finds_the_posts_of_a_whole_reading(tmp_path_factory, acts):
    path, seen, bookmark = tmp_path_factory.mktemp("board") / "board.md", set(), Bookmark()
    path.touch()
    news._SLICE, slice_before, at = 100, news._SLICE, START
    for act in [*acts, "look"]:
        at += act == "post"
        if act in ("post", "same"):
            path.write_text(path.read_text() + "\n" + writer.entry_text("dray", "To ivy: hello", at, UTC))
        elif act == "by hand":
            path.write_text(f"{path.read_text()}\n## 2023-11-14 23:00 To ivy: by hand\n")
        elif act == "edit":
            path.write_text(path.read_text().replace("hello", "goodbye", 1))
        else:
            read = BoardNews(path, bookmark, UTC, "pat")
            found = {post.key for batch in read.in_batches() for post in batch}
            whole = {post.key for post in posts.read_posts(path, UTC, "pat")}
            assert whole - seen <= found <= whole
            seen, bookmark = seen | found, read.next_bookmark()
    news._SLICE = slice_before


def test_a_new_post_on_a_long_board_is_all_that_is_parsed(tmp_path):
    path = tmp_path / "board.md"
    path.write_text("\n".join(writer.entry_text("dray", f"Post {n}", START + n, UTC) for n in range(9000)))
    first = BoardNews(path, Bookmark(), UTC, "pat")
    assert sum(sizes := [len(batch) for batch in first.in_batches()]) == 9000 and len(sizes) > 1
    writer.add_entry(path, "ivy", "New", START + 9000, UTC)
    (batch,) = BoardNews(path, first.next_bookmark(), UTC, "pat").in_batches()
    assert [post.text for post in batch] == ["Post 8999", "New"]
