"""The words that mark a plan, whose stamps are of things that have not happened."""

import re
from functools import cache

ENGLISH = re.compile(
    r"\b(?:plans?|planned|planning|to-?dos?|to do|next|upcoming|schedule[ds]?|deadlines?|due|eta|roadmap"
    r"|tomorrow|agenda|milestones?|calendar|reminders?|later|backlog|targets?|goals?|coming up|follow-?ups?"
    r"|expires?)\b",
    re.IGNORECASE,
)
# Locale data has no such words. These are the commonest; placing.py is wary of the headings that they miss.
_OTHER_WORDS = (
    r"geplant\w*|planung|nächste\w*|frist|fällig|termine?|zu erledigen|ausstehend"  # German
    r"|à faire|prochaine?s?|prévue?s?|échéances?|demain|à venir"  # French
    r"|pendientes?|por hacer|pr[óo]xim[oa]s?|fecha límite|plazo|a fazer|pendentes?|pendências|prazo|amanhã"
    r"|da fare|prossim[oiae]|scadenz[ae]|domani|te doen|volgende|gepland|att göra|do zrobienia|yapılacaklar"
    r"|план\w*|дедлайн|срок|завтра|следующ\w+|rencana|kế hoạch"
)
_OTHER_SIGNS = (  # in scripts that put no space between words
    r"待办|待辦|计划|計劃|計畫|下一步|截止|明天|后续|後續|予定|計画|次回|次の|今後|期限|締切|締め切り|やること"
    r"|할 ?일|계획|예정|다음|마감"
)


def is_named_in(text: str) -> bool:
    """Whether `text` has a word for a plan, in English or another common language."""
    return bool(ENGLISH.search(text) or _other_languages().search(text))


@cache
def _other_languages() -> re.Pattern[str]:
    return re.compile(rf"\b(?:{_OTHER_WORDS})\b|{_OTHER_SIGNS}", re.IGNORECASE)
