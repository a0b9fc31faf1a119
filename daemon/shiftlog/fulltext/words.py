"""Words, as an index holds them and as a query asks for them."""

import re
import unicodedata

# Marks count as letters, or a word in Hindi would fall apart at each vowel.
TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul, whose words are not set apart by spaces alone.
_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"

# These say nothing about which record is meant.
STOP = frozenset(
    """
    a about above actually after afternoon again against ago ah all almost already also always am an and
    another any anyone anything are aren around as at away awesome back be because been before being below
    best better between bit both but by bye came can cannot cheers come cool could couldn d did didn do does
    doesn doing don done down during each either else enough even evening ever every everything few fine for
    from further get gets getting give go goes going gone good got great had hadn happen happens has hasn
    have haven having he hello help her here hers hey hi him his hmm how however i idea if in instead into
    is isn it its itself just keep keeps kind know last least less let lets like little ll look looks lot m
    made make makes making many may maybe me mean might mine more morning most much must my need needs never
    next nice no nor not nothing now of off often oh ok okay on once one only onto or other our ours out
    over own perfect perhaps please pretty proceed put quite rather re really right s said same say see seem
    seems shall she should shouldn since so some someone something sometimes soon sorry sounds still such
    sure t take tell than thank thanks that the their them then there these they thing things think this
    those though through to today tomorrow too try trying under until up upon us use used uses using ve very
    via want wants was wasn way we well went were weren what whatever when where whether which while who
    whom whose why will with within without won would wouldn yeah yep yes yesterday yet you your yours ahead
    continue
    """.split()  # noqa: SIM905 - a list would take a line for each word
)
# Everyday words of programming. They help to rank records, but alone are no reason to bring one up.
COMMON = frozenset(
    """
    add added build bug call change changes check code commit data error errors explain fail failing fails
    file files find first fix fixed function issue line lines list long name new number problem project read
    run running runs set show start test tests time update value values version work working works write
    wrong
    """.split()  # noqa: SIM905
)
TERM_LIMIT = 32


def spaced(text: str) -> str:
    """Text for an index. Each character of a script with no spaces becomes a word of its own."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text).replace("\ufe0f", " ")
    return re.sub(f"[{_UNSPACED}]+", lambda run: f" {' '.join(run[0])} ", text)


def terms(query: str, *, keep_stop_words: bool = False) -> list[str]:
    """The telling words of a query, each once. None has any of FTS's syntax.

    In a script with no spaces, each pair of characters is a term.
    """
    text = unicodedata.normalize("NFKC", query[:20_000]).lower().replace("\ufe0f", " ")
    text = "".join(character if unicodedata.category(character)[0] in "LNM" else " " for character in text)
    found = []
    for unspaced, word in re.findall(
        f"([{_UNSPACED}]+)|([^ {_UNSPACED}]+)" if not text.isascii() else "()([^ ]+)", text
    ):
        if unspaced:
            found += [" ".join(unspaced[start : start + 2]) for start in range(max(1, len(unspaced) - 1))]
        elif keep_stop_words or (word not in STOP and (len(word) > 1 or not word.isascii())):
            found.append(word)
    return list(dict.fromkeys(found))[:TERM_LIMIT]


def match_any(search_terms: list[str]) -> str:
    """The FTS expression that matches any of these terms."""
    return " OR ".join(f'"{term}"' for term in search_terms)
