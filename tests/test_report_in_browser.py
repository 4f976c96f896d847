"""The report in headless Chromium, driven through its DevTools pipe."""

import json
import os
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

from pages import SVG, Page
from running import kill, wait_until
from support import mcsweep, need

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--remote-debugging-pipe"]
NAME = "<img src=x onerror=alert(1)></svg></script>"

LAYOUT_FAULTS = """
const faults = [], page = document.documentElement;
if (page.scrollWidth > page.clientWidth) faults.push("the page scrolls sideways");
for (const plot of document.querySelectorAll("svg")) {
  const frame = plot.getBoundingClientRect(), name = plot.getAttribute("aria-label");
  const texts = [...plot.querySelectorAll("text")].filter(text => text.getClientRects().length);
  const boxes = texts.map(text => text.getBoundingClientRect());
  boxes.forEach((a, i) => {
    const say = fault => faults.push(`${name}: ${texts[i].textContent} ${fault}`);
    if (a.left < frame.left - 2 || a.right > frame.right + 2 ||
        a.top < frame.top - 2 || a.bottom > frame.bottom + 2) say("is cut off");
    if (parseFloat(getComputedStyle(texts[i]).fontSize) * plot.getScreenCTM().a <
        (page.clientWidth < 500 ? 10 : 7.5))
      say("is too small");
    if (boxes.slice(0, i).some(b => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 3 &&
                                    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3))
      say("overlaps another text");
  });
}
faults
"""


class Browser:
    def __init__(self, process):
        self.process, self.unread, self.events, self.session = process, b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Network", "Runtime":
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read(1 << 16)
            assert more, "the browser has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method, **params):
        request = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while "id" not in (answer := self.receive()):
            assert answer["method"] != "Page.javascriptDialogOpening"
        assert "result" in answer, answer
        return answer["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path, width=1280):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=900,
                  deviceScaleFactor=1, mobile=width < 500)
        self.events = []
        self.call("Page.navigate", url=Path(path).resolve().as_uri())
        while not self.seen("Page.loadEventFired"):
            assert self.receive().get("method") != "Page.javascriptDialogOpening"

    def evaluate(self, script):
        return self.call("Runtime.evaluate", expression=script, returnByValue=True,
                         userGesture=True)["result"].get("value")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    flags = FLAGS + [f"--user-data-dir={tmp_path_factory.mktemp('profile')}"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    with subprocess.Popen(
        ["sh", "-c", 'exec timeout 300 "$@" 3<&0 4>&1 <&- >&2', "sh", need("chromium"), *flags],
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0,
        start_new_session=True,
    ) as process:
        try:
            yield Browser(process)
        finally:
            kill(process)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    mcsweep("run", "--save-warmup", "--chains", 8, "-o", "sweep.h5", cwd=folder)
    mcsweep("run", "--model", "funnel", "--set", "dim=9", "--sampler", "nuts", "--chains", 4,
            "-o", "funnel.h5", cwd=folder)
    rows = [f"{chain},{draw},{1e9 + draw % 7 * 1e-3},{draw % 5}e-200"
            for chain in (1, 2) for draw in range(30)]
    (folder / "odd.csv").write_text("\n".join([f"chain,draw,{NAME},{'long_' * 60}", *rows]))
    for name in "sweep.h5", "funnel.h5", "odd.csv":
        mcsweep("report", name, cwd=folder)
    mcsweep("report", "sweep.h5", "funnel.h5", "odd.csv", "-o", "all.html", cwd=folder)
    return folder


@pytest.mark.parametrize("width", [1280, 800, 390])
@pytest.mark.parametrize("name", ["sweep", "funnel", "odd", "all"])
def test_the_layout_holds(browser, folder, name, width):
    browser.open(folder / f"{name}.html", width)
    assert browser.evaluate(LAYOUT_FAULTS) == []


def test_nothing_is_fetched_and_names_stay_text(browser, folder):
    browser.open(folder / "all.html")
    assert NAME in browser.evaluate("document.body.innerText")
    assert browser.evaluate("[document.images.length, document.scripts.length]") == [0, 1]
    assert [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")] == [
        (folder / "all.html").as_uri()]
    assert not browser.seen("Runtime.exceptionThrown")


def test_each_plot_can_be_saved(browser, folder, tmp_path):
    plots = Page(folder / "sweep.html").plots
    browser.open(folder / "sweep.html")
    browser.call("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(tmp_path))
    assert browser.evaluate("document.querySelectorAll('figure button').length") == len(plots)
    for index, name in [(0, "sweep-ESS-per-evaluation-against-acceptance.svg"),
                        (1, "sweep-least-ESS*.svg"), (6, "sweep-trace-of-x-1-*.svg")]:
        browser.evaluate(f"document.querySelectorAll('figure button')[{index}].click()")
        wait_until(lambda: any(path.stat().st_size for path in tmp_path.glob(name)))
        saved = ET.parse(next(tmp_path.glob(name))).getroot()
        assert saved.tag == SVG + "svg"
        assert index == 1 or ET.tostring(saved) == ET.tostring(plots[index].svg)
    browser.open(next(tmp_path.glob("*least-ESS*")))
    assert browser.evaluate(LAYOUT_FAULTS) == []
    assert browser.evaluate("[...document.querySelectorAll('text')].some("
                            "t => t.textContent == 'recommended' && t.getClientRects().length)")
    browser.open(next(tmp_path.glob("*trace*")))
    assert browser.evaluate(LAYOUT_FAULTS) == []
    assert browser.evaluate("document.querySelector('.chain').getBBox().width") > 200


def test_names_stay_in_view_and_links_unfold_plots_and_commands_are_copied(browser, folder):
    browser.open(folder / "funnel.html", 390)
    assert browser.evaluate("""{
      const table = document.querySelector("table.summary");
      table.parentNode.scrollLeft = 1000;
      table.parentNode.scrollLeft > 100 &&
        table.querySelector("td.name").getBoundingClientRect().left >= 0 }""")
    assert browser.evaluate("""{
      const plots = document.querySelector("details.variable"), closed = !plots.open;
      document.querySelector(`a[href="#${plots.id}"]`).click();
      closed && plots.open }""")
    assert browser.evaluate("""{
      const button = document.querySelector("pre + button");
      button.click();
      [button.textContent, getSelection().toString().slice(0, 11)] }""") == [
        "Copied", "mcsweep run"]
