"""`board`."""

import argparse

from shiftlog.board.posts import heading, read_posts
from shiftlog.cli import arguments, output, own_files, times
from shiftlog.cli.arguments import Arguments
from shiftlog.text.formatting import count, printable
from shiftlog.times import local_time

POSTS_SHOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    times.add_period(parser, "the last 20 posts")
    parser.add_argument("--to", metavar="NAME", help="only posts for NAME, and for everyone")


def run(args: Arguments) -> None:
    path, tz = own_files.board()
    period = times.read_period(args, tz)
    people = own_files.people()
    wanted = people.known_as(args.to or "") or args.to
    posts = [
        post
        for post in read_posts(path, tz, people.owner)
        if period.covers(post.at) and (not args.to or post.to is None or post.is_to(wanted))
    ]
    if args.json:
        listed = [
            {
                "at": local_time.iso(post.at, tz),
                "author": post.author,
                "to": post.to,
                "text": post.text,
                "purpose": post.purpose,
            }
            for post in posts
        ]
        output.print_json({"posts": listed})
        return
    shown = posts if args.since else posts[-POSTS_SHOWN:]
    older = len(posts) - len(shown)
    lines = [f"({count(older, 'older post')}; see --since)", ""] if older else []
    for post in shown:
        lines.append(printable(heading(post, tz)))
        lines += [f"  {line}" for line in printable(post.text).split("\n")]
        lines.append("")
    output.print_lines([*period.heading, *(lines[:-1] or ["No posts."])])
