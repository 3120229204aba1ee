"""Remake docs/evidence.png from a merge of the reports in examples/flood. Needs the dev extra and chromium."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from spacy_fusion import Summarizer

ROOT = Path(__file__).parents[1]
WIDTH, HEIGHT = 1200, 800


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("error: chromium is not on the PATH.")
    reports = sorted((ROOT / "examples" / "flood").glob("*.txt"))
    summary = Summarizer().merge({path.name: path.read_text(encoding="utf-8") for path in reports})
    best = max(summary.sentences, key=lambda one: (len({cited.doc for cited in one.sources}), one.method == "fused"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}, device_scale_factor=1.5)
        page.set_content(summary.to_html())
        page.locator(".sentence").nth(summary.sentences.index(best)).hover()
        page.screenshot(path=ROOT / "docs" / "evidence.png", full_page=True)


if __name__ == "__main__":
    main()
