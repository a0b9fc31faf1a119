"""What counts as a reply on the screen of a chat that has no transcript."""

from shiftlog.history import screens

SEED = "[shiftlog:pickup] The last shift:\n> The build is green again\nThen carry on with what is not done."


def test_the_echo_of_a_message_is_no_reply():
    assert screens.news([], [*SEED.split("\n"), "Signed."], [SEED]) == "Signed."


def test_nor_is_an_earlier_message_that_is_drawn_again():
    shown = [*SEED.split("\n"), "> How is the build?", "Fine."]
    assert screens.news([], shown, [SEED, "How is the build?"]) == "Fine."


def test_a_reply_may_repeat_a_line_that_its_seed_quoted():
    shown = ["> How is the build?", "The build is green again"]
    assert screens.news([], shown, [SEED, "How is the build?"]) == "The build is green again"
