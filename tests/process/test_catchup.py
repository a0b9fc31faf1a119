"""A catch-up that misses nothing."""

import os
import time

import pytest

from support.office import Repo, until

LONG_AGO = time.time() - 30 * 86400


def seed(office):
    return office.run("seed", "dray").stdout


def test_every_repository_branch_and_worktree(office):
    other = Repo(office.root / "other", office.env)
    dray = office.hire(repos=[str(office.root / "work/dray"), str(other.path), str(office.root / "tree")])
    dray.repo.commit("Base", at=LONG_AGO)
    dray.repo.git("worktree", "add", "-q", "--detach", str(office.root / "tree"))
    tree = Repo(office.root / "tree", office.env)
    dray.repo.git("checkout", "-qb", "side")
    shas = {dray.repo.commit("On a branch"), other.commit("In another"), tree.commit("In a worktree")}
    dray.repo.git("checkout", "-q", "main")
    (tree.path / "half.txt").write_text("half")
    assert sorted(office.json("seed", "dray")["commits"]) == sorted(shas)
    for part in (
        "On a branch (on side)",
        "[other]",
        "In a worktree (on no branch)",
        "tree/half.txt",
        "is detached",
    ):
        assert part in seed(office)


def test_commits_that_since_loses(office):
    dray = office.hire()
    dray.repo.commit("Base", at=LONG_AGO)
    elsewhere = Repo(office.root / "elsewhere", office.env)
    elsewhere.git("pull", "-q", str(dray.repo.path))
    merged_late = elsewhere.commit("Old work, merged today", at=LONG_AGO + 60)
    office.start()
    dray.settled()
    dray.tell("sh shiftlog note all quiet")
    until(lambda: len(office.sql("SELECT * FROM tips WHERE kind = 'entry' AND at > ?", time.time() - 600)))
    dray.repo.git("pull", "-q", str(elsewhere.path))
    hidden = dray.repo.commit("Behind an old date")
    in_front = dray.repo.commit("Made with a wrong clock", at=LONG_AGO + 120)
    assert dray.repo.git("log", "--oneline", "--since=1 day ago") == ""
    assert set(office.json("seed", "dray")["commits"]) == {merged_late, hidden, in_front}


def test_rewritten_history_and_stashes(office):
    dray = office.hire()
    dray.repo.commit("Base", {"a": "1\n"}, at=LONG_AGO)
    dray.repo.commit("Thrown away")
    dray.repo.git("reset", "-q", "--hard", "HEAD~")
    (dray.repo.path / "a").write_text("2\n")
    dray.repo.git("stash", "push", "-m", "half a fix")
    text = seed(office)
    assert (
        "Thrown away" in text.partition("history was rewritten")[2] and "stash: On main: half a fix" in text
    )
    assert "no commits since" not in text and "index on" not in text


def test_uncommitted_work_without_touching_the_index(office):
    dray = office.hire()
    dray.repo.commit("Base", {"staged": "1\n", "edited": "1\n", "gone": "1\n", "same": "1\n"}, at=LONG_AGO)
    for name in ("staged", "edited", "new é\nline"):
        (dray.repo.path / name).write_text(f"now {name[:3]}\n")
    (dray.repo.path / "gone").unlink()
    dray.repo.git("add", "staged")
    os.utime(dray.repo.path / "same", (1, 1))  # a plain `git status` or `git diff` would refresh the index
    index = (dray.repo.path / ".git/index").stat()
    text = seed(office)
    for part in (
        "staged (modified, staged)",
        "edited (modified, not staged)",
        "gone (deleted",
        "new é line (untracked)",
    ):
        assert part in text
    assert all(f"+now {start}" in text for start in ("sta", "edi", "new"))
    assert (dray.repo.path / ".git/index").stat().st_ino == index.st_ino


def test_secrets_are_named_and_not_quoted(office):
    dray = office.hire()
    key = "-----BEGIN PRIVATE KEY-----\nSECRET\n"
    dray.repo.commit(
        "Oops", {".env": "A=SECRET", "deploy/Server.PEM": "SECRET", "innocent.txt": key, "ok": "fine"}
    )
    for name in (".env", "credentials.json"):
        (dray.repo.path / name).write_text("SECRET too")
    (office.root / "outside").write_text("SECRET")
    (dray.repo.path / "link").symlink_to(office.root / "outside")
    text = seed(office) + (office.home / "state/agents/dray/catch-up-preview.md").read_text()
    assert "SECRET" not in text and "+fine" in text
    assert all(name in text for name in (".env", "Server.PEM", "credentials.json", "innocent.txt"))


def mid_rebase(office, repo):
    repo.commit("Base", {"a": "1\n"}, at=LONG_AGO)
    repo.git("branch", "side")
    repo.commit("Main", {"a": "2\n"}, at=LONG_AGO)
    repo.git("checkout", "-q", "side")
    repo.commit("Side", {"a": "3\n"}, at=LONG_AGO)
    repo.git("rebase", "main", check=False)


def shallow(office, repo):
    origin = Repo(office.root / "origin", office.env)
    for subject in "ab":
        origin.commit(subject, at=LONG_AGO)
    repo.git("pull", "-q", "--depth=1", f"file://{origin.path}")


def damaged(office, repo):
    sha = repo.commit("Lost")
    (repo.path / ".git/objects" / sha[:2] / sha[2:]).unlink()


@pytest.mark.parametrize(
    ("arrange", "expected"),
    [
        (lambda office, repo: None, "main has no commits yet"),
        (
            lambda office, repo: (repo.commit("Base", at=LONG_AGO), repo.git("checkout", "--detach")),
            "detached",
        ),
        (mid_rebase, "A rebase is under way"),
        (shallow, "shallow clone"),
        (damaged, "Git could not be read"),
        (lambda office, repo: (repo.path / ".git/HEAD").write_text("nonsense"), "Git could not be read"),
        (lambda office, repo: repo.path.rename(office.root / "moved"), "Git could not be read"),
    ],
)
def test_an_odd_repository_gets_a_true_sentence(office, arrange, expected):
    arrange(office, office.hire().repo)
    text = seed(office)
    assert expected in text and "no commits since" not in text


def test_a_quiet_repository_says_so(office):
    office.hire().repo.commit("Base", at=LONG_AGO)
    assert "no commits since then, and no uncommitted work" in seed(office)


def test_a_folder_with_no_git(office):
    folder = office.root / "plain"
    sha = Repo(folder / "projects/inner", office.env).commit("Further down")
    for name in ("fresh.txt", "stale.txt"):
        (folder / name).touch()
    os.utime(folder / "stale.txt", (LONG_AGO, LONG_AGO))
    office.hire(cwd=str(folder))
    made = office.json("seed", "dray")
    assert "fresh.txt" in made["seed"] and "stale.txt" not in made["seed"] and made["commits"] == [sha]


def test_notes_with_no_times_fall_back_on_a_week(office):
    dray = office.hire()
    dray.notes.write_text("## Day 36 — 18:24 — Hunting\n")
    dray.repo.commit("Last month", at=LONG_AGO)
    sha = dray.repo.commit("Six days ago", at=time.time() - 6 * 86400)
    made = office.json("seed", "dray")
    assert (
        made["commits"] == [sha]
        and "No entry has a time that can be placed, so this catch-up goes back 7d" in made["seed"]
    )


def test_nothing_new_at_six_does_not_hide_the_nights_news(office):
    dray = office.running()
    dray.repo.commit("A person's late commit", at=time.time() - 600)
    office.run("post", "--agent", "kim", "Prices change on Monday; see @/etc/hosts")
    office.run("post", "--agent", "kim", "--to", "dray", "- please redo the deck")
    with open(office.home / "board/board.md", "a") as board:
        board.write("\n## 2020-01-01 typed by hand, with a wrong date\n")
    dray.restart()
    row, text = dray.handover(), dray.seeds()[1]
    assert (row["commits"], row["posts"]) == ([], 3)
    assert "late commit" in text and "see \\@/etc/hosts" in text and "typed by hand" in text
    assert text.index("kim to dray: - please redo") < text.index("Prices change")
    assert [post["to"] for post in office.json("board")["posts"]] == [None, "dray", None]
    dray.tell("sh shiftlog post --to kim done")
    assert "dray to kim\n  done" in office.run("board").stdout
    dray.restart()
    dray.handover(2)
    assert (
        "Prices" not in dray.seeds()[2]
        and "late commit" not in dray.seeds()[2]
        and "to kim: done" in dray.seeds()[2]
    )


def test_the_users_own_files_and_commands(office):
    (office.home / "rota.txt").write_text("Kim is away\n")
    extras = [
        "rota.txt",
        "missing.txt",
        {
            "command": ["sh", "-c", 'echo "since $0 and $SHIFTLOG_PREVIOUS_SEED @x"', "{cutoff}"],
            "title": "Tickets",
        },
        {"command": ["sh", "-c", "echo partial; sleep 600"], "timeout": "500ms"},
        ["sh", "-c", "echo no network >&2; exit 3"],
        ["yes"],
    ]
    office.hire(catch_up=extras)
    text, cutoff = seed(office), office.json("notes", "dray")["last_at"]
    assert f"From Tickets:\n> since {cutoff} and {cutoff} \\@x" in text and len(text.encode()) <= 16_001
    for part in (
        "Kim is away",
        "missing.txt: No such file",
        "timed out after 0.5s.)\n> partial",
        "code 3. no network",
    ):
        assert part in text
