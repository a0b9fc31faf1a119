"""Finds the question with which a reply ends."""

import re

# A courtesy offers "more" and names nothing: each of its words is one of these. One word from outside
# them, as in "Shall I delete anything else?", makes it a real question.
_MORE = (
    "else more other further help assist questions next noch sonst weitere helfen fragen autre autres aider "
    "más otra ayudar ayudarte ayudarle mais ajudar altro aiutarti anders nog helpen ещё еще помочь "
    "还有 還有 其他 别的 帮 幫 他に ほかに 手伝 더 다른 도와"
)
_EMPTY = (
    "a any anything something is there that i you we can could may do would d s like want need me to for "
    "with of be have what how now today on work ready "
    "kann ich gibt es etwas was dir ihnen dich sie du hast haben brauchst für tun bei womit "
    "y il t chose puis je peux vous te est ce que avez besoin faire pour des "
    "algo alguna cosa hay en qué puedo pueda necesitas necesita pregunta alguma coisa posso em precisa de "
    "c è qualcos serve ti in iets kan ik er u nodig waarmee "
    "что то нибудь чем могу я вам нужно есть вопросы "
    "什么 什麼 需要 可以 我 你 您 的 吗 嗎 问题 事 忙 助 有 何か あります ございます できる こと ご質問 "
    "お い は か 필요한 필요하신 것이 게 드릴 일이 있나요 있으신가요 있을까요"
)
_UNSPACED = r"\u3040-\u9fff\uac00-\ud7af"  # scripts in which a word need not end at a space


def _any_of(words: str) -> re.Pattern[str]:
    longest_first = sorted(words.split(), key=len, reverse=True)
    return re.compile(
        "|".join(word if re.match(f"[{_UNSPACED}]", word) else rf"\b{word}\b" for word in longest_first)
    )


_OFFERS_MORE, _NAMES_NOTHING = _any_of(_MORE), _any_of(f"{_MORE} {_EMPTY}")


def question_in(reply: str) -> str | None:
    """The end of a reply, from the paragraph of a question, if there is one in its last few lines."""
    prose = re.sub(r"(?s)```.*?```", "", reply[-3000:]).strip()
    without_code = re.sub(r"`[^`\n]+`", lambda code: "x" * len(code[0]), prose)
    questions = [
        mark
        for mark in re.finditer(r"[?؟](?=[\s\"'*_)”]|$)|？", without_code)
        if not _is_courtesy(re.split(r"[.!?]\s|[。！？\n—]", without_code[: mark.start()])[-1])
    ]
    if not questions or len(prose) - questions[-1].end() > 400:
        return None
    paragraph = prose.rfind("\n\n", 0, questions[-1].start()) + 1
    if questions[-1].start() - paragraph > 500:  # from the start of a sentence, then
        earliest = questions[-1].start() - 400
        sentence = re.search(r"[.!?。]\s+", prose[earliest : questions[-1].start()])
        paragraph = earliest + (sentence.end() if sentence else 0)
    return prose[paragraph:].strip()


def _is_courtesy(question: str) -> bool:
    words = question.lower().replace("_", " ")
    return bool(_OFFERS_MORE.search(words)) and not re.search(r"\w", _NAMES_NOTHING.sub("", words))
