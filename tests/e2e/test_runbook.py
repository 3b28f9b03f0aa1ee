import re
from pathlib import Path

from .support.runbook import sections


def test_every_section_of_the_runbook_is_followed_by_some_test():
    tests = "".join(path.read_text() for path in Path(__file__).with_name("survive").glob("test_*.py"))
    assert set(re.findall(r'follow\(\s*[\w.]+,\s*"(.*?)"', tests)) == set(sections())
