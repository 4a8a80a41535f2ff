"""Take the README's pictures from a study that has run.

python scripts/screenshots.py data docs/images [NAME ...]
"""

import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import Browser, Error, sync_playwright

SPINE = (
    *("raw_signals", "signals", "entries", "bar_files", "adjustments", "markouts"),
    *("edge_calls", "edge_sessions", "edge", "advice"),
)


def report(browser: Browser, study: Path, target: Path) -> None:
    page = browser.new_page(viewport={"width": 1000, "height": 1000})
    page.goto((study / "build" / "report.html").resolve().as_uri())
    end = page.locator(".monitors").bounding_box()
    clip = {"x": 0, "y": 0, "width": 1000, "height": end["y"] + end["height"] + 12}
    page.screenshot(path=target, full_page=True, clip=clip)


def exploring(browser: Browser, study: Path, target: Path) -> None:
    """One source's calls on the most called symbol."""
    page = browser.new_page(viewport={"width": 1000, "height": 900})
    page.goto((study / "build" / "report.html").resolve().as_uri())
    page.select_option("#choices select", "sage")
    page.locator(".chips button").first.click()
    page.select_option("#explorer [name=side]", "long")
    page.locator("th.result button").click()
    page.mouse.move(0, 0)
    page.locator("#calls").evaluate("section => section.scrollIntoView()")
    page.screenshot(path=target)


def lineage(browser: Browser, study: Path, target: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    command = [sys.executable, "-m", "ambang_pipelines", "ui", str(study), "--port", str(port)]
    page = browser.new_page(viewport={"width": 2000, "height": 1200})
    # The UI asks other hosts for news and fonts, and the picture needs neither.
    page.route(lambda url: "//127.0.0.1" not in url, lambda route: route.abort())
    ui = subprocess.Popen(command)
    try:
        for _ in range(120):
            try:
                page.goto(f"http://127.0.0.1:{port}/asset-groups")
                break
            except Error:
                time.sleep(1)
        page.get_by_text("Hide navigation").click()
        page.get_by_text("analyses").first.wait_for()
        page.keyboard.press("Alt+e")
        page.locator(".CodeMirror").first.click()
        page.keyboard.insert_text(" or ".join(f'key:"{name}"' for name in SPINE))
        page.keyboard.press("Escape")
        page.keyboard.press("Enter")
        page.wait_for_timeout(20_000)
        page.screenshot(path=target, clip={"x": 380, "y": 135, "width": 1570, "height": 960})
    finally:
        ui.terminate()
        ui.wait()


if __name__ == "__main__":
    study, images = map(Path, sys.argv[1:3])
    pictures = {"report": report, "exploring": exploring, "lineage": lineage}
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name in sys.argv[3:] or pictures:
            pictures[name](chromium, study, images / f"{name}.png")
