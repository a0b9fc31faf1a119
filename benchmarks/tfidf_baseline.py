"""The ranking that project-ledger's hook uses, rebuilt from its description, to compare against.

As a process it reads a prompt on standard input, and rereads the ledger named in its argument.
"""

import sys
from pathlib import Path

import yaml
from sklearn.feature_extraction.text import TfidfVectorizer

FLOOR = 0.05


def rank(ledger: Path, prompts: list[str]) -> list[list[str]]:
    entries = yaml.safe_load(ledger.read_text(encoding="utf-8"))["entries"]
    texts = [
        f"{e['title']} {e.get('summary')} {' '.join(e.get('tags') or [])} {e.get('notes')}" for e in entries
    ]
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), stop_words="english", sublinear_tf=True)
    documents = vectorizer.fit_transform(texts)
    scores = (vectorizer.transform(prompts) @ documents.T).toarray()
    return [[entries[n]["id"] for n in (-row).argsort()[:5] if row[n] >= FLOOR] for row in scores]


if __name__ == "__main__":
    print(rank(Path(sys.argv[1]), [sys.stdin.read()]))
