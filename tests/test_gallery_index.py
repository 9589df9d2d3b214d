"""The index, in a real browser."""

import json
import shutil

import pytest
from footage import faces, write
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect, sync_playwright

import streamface
from streamface.jobs.gallery.index import PAGE_LENGTH, clock, write_index
from streamface.jobs.task import seconds

NAME = "<img src=x> & 'Zoë' #1 100% $totals.mp4"


@given(st.floats(0, 1e6))
def test_a_time_can_be_typed_back(time):
    assert seconds("start", clock(time)) == pytest.approx(time, abs=0.0051)


def test_the_pages_work_offline_after_a_move_and_keep_names_as_text(tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    gallery = tmp_path / "found"
    streamface.enhance(write(tmp_path / NAME, faces(2)), faces=gallery)
    [path] = gallery.glob("*/tracks.jsonl")
    as_written = path.read_text()
    header, line, end = as_written.splitlines(keepends=True)
    path.write_text(header + line * (PAGE_LENGTH + 2) + end)
    write_index(gallery)
    moved = shutil.copytree(gallery, tmp_path / "handed over")
    path.write_text(as_written)
    write_index(gallery)
    assert [page.name for page in gallery.glob("*.html")] == ["index.html"]
    shutil.rmtree(gallery)

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"]).new_page()
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.goto((moved / "index.html").as_uri())
        expect(page.locator("article")).to_have_count(PAGE_LENGTH)
        page.get_by_text("Next").first.click()
        expect(page.locator("article")).to_have_count(2)
        expect(page.locator("h2")).to_have_text(NAME)
        expect(page.locator(".notice")).to_contain_text("is a guess, and identifies no one")
        expect(page.locator("img")).to_have_count(2)
        page.wait_for_function("document.images[0].naturalWidth >= 800")
        page.locator("button").first.click()
        expect(page.locator("button").first).to_have_text("Copied")
        assert page.evaluate("getSelection().toString()") == json.loads(line)["command"]
    assert all(url.startswith(moved.as_uri()) for url in asked)
