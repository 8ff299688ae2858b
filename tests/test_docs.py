"""The manual's examples run, and its sample output is real."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from hullwatch.cli import run
from hullwatch.core.registry import DETECTORS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.fixture(params=PAGES, ids=lambda page: page.stem)
def page(request, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return request.param


def test_examples_run(page, capsys):
    namespace = {"__name__": "__main__"}
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S):
        if language == "python":
            exec(block, namespace)
        elif language == "console":
            for command, shown in re.findall(
                r"^\$ hullwatch (.*)\n((?:[^$].*\n|\n)*)", block, re.M
            ):
                capsys.readouterr()
                with pytest.raises(SystemExit) as stop:
                    run(shlex.split(command))
                assert not stop.value.code
                # The last digits of a far tail differ between machines.
                printed, shown = (
                    re.sub(r"\de-\d+", "p", t) for t in (capsys.readouterr().out, shown)
                )
                assert set(shown.splitlines()) <= set(printed.splitlines())


def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_the_catalogue_page_lists_every_detector():
    text = (ROOT / "docs/detectors.md").read_text()
    assert [e.name for e in DETECTORS if f"| `{e.name}` | {e.when} |" not in text] == []
