import re
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
PAGES = [CHECKOUT / "README.md", *(CHECKOUT / "docs").glob("*.md")]


def test_the_generated_tables_are_current():
    subprocess.run([sys.executable, CHECKOUT / "scripts/update_docs.py", "--check"], check=True)


def test_links_lead_somewhere():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    ]
    assert links
    assert [link for page, link in links if not (page.parent / link).exists()] == []


def test_each_guarantee_names_a_real_test():
    named = re.findall(r"`(test_\w+|Test\w+)`", (CHECKOUT / "docs/guarantees.md").read_text())
    source = "".join(path.read_text() for path in (CHECKOUT / "tests").rglob("test_*.py"))
    assert named
    assert [name for name in named if not re.search(rf"^(def )?{name}\b", source, re.MULTILINE)] == []
