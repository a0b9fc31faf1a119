import re
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *(CHECKOUT / "docs").glob("*.md")]


def test_the_generated_tables_are_current():
    subprocess.run([sys.executable, CHECKOUT / "scripts/update_docs.py", "--check"], check=True)


def test_links_lead_somewhere():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    ]
    assert links
    assert [link for page, link in links if not (page.parent / link).exists()] == []
