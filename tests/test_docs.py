"""Runs every ```python and ```sh block of the documentation. What cannot run in a test is ```console."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest
from conftest import ROOT
from markdown_it import MarkdownIt

from streamface import Face, Result
from streamface.settings import Settings

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/*/README.md"))]
RUNNERS = {"python": [sys.executable, "-c"], "sh": ["bash", "-e", "-o", "pipefail", "-c"]}
NOT_RUN = {"", "console", "text", "json", "toml", "mermaid"}
HOST_SIGNS = {"gstreamer": r"\bgst-", "aiortc": r"\baiortc\b", "vapoursynth": r"\bvapoursynth\b"}


def blocks():
    for page in PAGES:
        for token in MarkdownIt().parse(page.read_text(encoding="utf-8")):
            if token.type == "fence":
                yield f"{page.relative_to(ROOT)}:{token.map[0] + 1}", token.info.strip(), token.content


def snippets():
    for place, language, code in blocks():
        if language in RUNNERS:
            marks = [pytest.mark.host(host) for host, sign in HOST_SIGNS.items() if re.search(sign, code)]
            yield pytest.param(language, code, id=place, marks=marks)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, hello):
    folder = tmp_path_factory.mktemp("inputs")
    subprocess.run(["ffmpeg", "-v", "error", "-i", hello, "-t", "1", folder / "in.mp4"], check=True)
    shutil.copy(ROOT / "tests/data/astronaut.jpg", folder / "photo.jpg")
    return folder


@pytest.mark.host("ffmpeg")
@pytest.mark.parametrize(("language", "code"), list(snippets()))
def test_a_snippet_runs(language, code, inputs, tmp_path):
    folder = shutil.copytree(inputs, tmp_path / "work")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(
        [*RUNNERS[language], code], cwd=folder, env=env, stdin=subprocess.DEVNULL, check=True, timeout=600
    )


def test_no_snippet_escapes_under_another_name():
    assert [
        (place, language) for place, language, _ in blocks() if language not in {*RUNNERS, *NOT_RUN}
    ] == []


@pytest.mark.parametrize("kind", [Settings, Result, Face])
def test_the_python_page_names_every_field(kind):
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    assert [field.name for field in fields(kind) if f"`{field.name}`" not in page] == []
