"""The ranking that project-ledger's hook uses, rebuilt from its description, to compare against.

As a process it reads a prompt on standard input, and rereads the ledger named in its argument.
"""

import sys
from pathlib import Path

import yaml
from sklearn.feature_extraction.text import TfidfVectorizer

MINIMUM_SCORE = 0.05
RESULT_LIMIT = 5


def rank(ledger: Path, prompts: list[str]) -> list[list[str]]:
    """For each prompt, the ids of the entries that match it best, best first."""
    entries = yaml.safe_load(ledger.read_text(encoding="utf-8"))["entries"]
    texts = [
        f"{entry['title']} {entry.get('summary')} {' '.join(entry.get('tags') or [])} {entry.get('notes')}"
        for entry in entries
    ]
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), stop_words="english", sublinear_tf=True)
    documents = vectorizer.fit_transform(texts)
    scores = (vectorizer.transform(prompts) @ documents.T).toarray()
    rankings = []
    for row in scores:
        best = (-row).argsort()[:RESULT_LIMIT]
        rankings.append([entries[n]["id"] for n in best if row[n] >= MINIMUM_SCORE])
    return rankings


if __name__ == "__main__":
    print(rank(Path(sys.argv[1]), [sys.stdin.read()]))
