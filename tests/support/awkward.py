"""Text made of the pieces most likely to confuse the notes reader."""

from hypothesis import strategies as st

# fmt: off
PIECES = [
    "\n", "\n\n", " ", "\t", "## ", "# ", "### ", "- ", "|", "---", "===", "```", "\n```\n", "**", "<!--",
    "[", "]", "(", ")", ":", "-", "–", "/", ".", "\\", "-->", "Date", "Plan", "Next:", "Picked up", "\xa0",
    "2026-10-05", "0000-00-00", "9999-12-31", "02/29", "31", "12", "2026", "14:30", "24:00", "00:10", ":59",
    "pm", "T", "Feb", "Sun", "ſep", "٣", "JST", "+14:00", "Europe/Nowhere", "\n2026-10-06 10:00 ",
    "\n## 2026-10-05 09:00:00 +00:00 [dray] ", "\n## 2026-13-45 99:00:00 +99:00 [shiftlog] ",
    "\n## 0001-01-01 00:00:00 +14:00 [a]", "\nPicked up 2026-10-05 09:00:00 +00:00 [dray] code FAKE22: x\n",
    "\n## 2026-10-05 09:00:00 +00:00 [shiftlog] Handover. Pick-up code: FAKE22\n",
]
# fmt: on
awkward = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map("".join)
