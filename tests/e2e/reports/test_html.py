"""The HTML report, used in headless Chromium."""

import os
import shutil

import pytest

from harness.paths import FIXTURES, JOBS, ROOT
from harness.product import PYTHON
from harness.validators import ESCAPED_NAME, find_module, find_program

FLAGS = """headless disable-gpu disable-quic no-first-run disable-background-networking
    disable-component-update disable-sync disable-dev-shm-usage window-size=1280,1000"""
ENTER, TAB, ESCAPE, LEFT, DOWN, HOME = "\ue007\ue004\ue00c\ue012\ue015\ue011"


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path):
        self.driver.get("about:blank")
        self.driver.get(path.as_uri())

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def one(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"
        return self.driver.execute_script(script, selector)

    def press(self, *keys):
        for key in keys:
            self.driver.switch_to.active_element.send_keys(key)

    def wait_for_paint(self):
        self.driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")


@pytest.fixture(scope="module")
def browser():
    webdriver = find_module("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = find_program("chromium")
    # Chromium does not start as root with its sandbox.
    for flag in FLAGS.split() + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # Chromium makes a socket in TMPDIR, whose path must be short.
    env = os.environ | {"TMPDIR": "/tmp"}
    service = find_module("selenium.webdriver.chrome.service").Service(find_program("chromedriver"), env=env)
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


@pytest.fixture
def blank(browser):
    yield Page(browser)
    # A script's error, or anything that the page tried to fetch, would be here.
    assert browser.get_log("browser") == []


@pytest.fixture
def page(blank, product, hostile_ledgers):
    blank.open(product.export(hostile_ledgers, "html"))
    blank.wait_for_paint()
    return blank


def kinds(page):
    return page.texts("#findings tr.row td:nth-child(2)")


def test_opens_on_the_verdict(page):
    assert page.texts("h1") == ["2 findings, 1 growing, 1 misused release, 1 failed create"]
    assert "GROWING 250 device buffers, 250 MiB" in page.texts("#verdict")[0]
    assert page.texts("#time figcaption") == ["Device 0 memory", "Host memory", "Live handles"]
    assert len(page.all("#time figure:first-child line.failure")) >= 1
    assert "250 device buffers (250 MiB), 3 events" in page.texts("#contexts")[0]
    assert page.all("#findings tr.row:first-child .spark path")


def test_names_stay_text(page):
    page.driver.execute_script("document.querySelectorAll('details').forEach((node) => (node.open = true))")
    page.wait_for_paint()
    for section in ("#verdict", "#time", "#findings", "#flame", "#about"):
        assert ESCAPED_NAME in page.texts(section)[0], section
    assert len(page.all("script")) == 2


def test_table_by_keyboard(page):
    page.press("/", "steady unreleased")
    assert kinds(page) == ["event"]
    page.press(*[TAB] * 8, ENTER)
    assert "cuEventCreate(ctypes" in page.texts("tr.detail mark")[0]
    assert "</script><!-- steady" in page.texts("tr.detail mark")[0]
    page.press(ENTER)
    assert not page.all("tr.detail")


def test_table_sorts_and_shows_what_is_held(page):
    page.one("#findings input[type=checkbox]").click()
    first = kinds(page)
    page.one("#findings th:nth-child(5) button").send_keys(ENTER)
    assert kinds(page)[:2] == ["primary_context", "device_memory"]
    page.press(ENTER)
    assert kinds(page)[-1] == "primary_context"
    page.press(ENTER)
    assert kinds(page) == first


def test_chart_is_read_by_keyboard(page):
    last = page.texts("#time .legend")[0]
    page.one("#time svg").send_keys(LEFT * 20)
    assert page.texts("#time .legend")[0] != last
    page.press(HOME)
    assert page.texts("#time .legend")[0].startswith("at 0 s")


def test_flame_graph_zooms(page):
    assert "cuEventCreate" not in "".join(page.texts(".flames button"))
    page.one("#flame .tools button:last-child").click()
    page.one(".flames button[aria-label^=UNRELEASED]").send_keys(ENTER)
    assert page.texts(".flames button")[-1] == "cuEventCreate  event"
    page.press(DOWN)
    assert page.texts("#flame p")[0].endswith("0 B, 3 handles")
    page.press(ESCAPE)
    assert page.texts("#flame p") == ["all: 774 MiB, 254 handles"]


def test_light_and_dark(page):
    def background():
        return page.one("body").value_of_css_property("background-color")

    light = background()
    page.one("#theme").send_keys(ENTER)
    dark = background()
    assert dark != light
    scheme = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", scheme)
    page.driver.refresh()
    assert background() == dark
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})


def test_ranks_side_by_side(blank, product, tmp_path):
    for rank in "0123":
        ledgers = product.record([*PYTHON, JOBS / "rank.py"], tmp_path, PMI_RANK=rank, PMI_SIZE="5")
    blank.open(product.export(ledgers, "html"))
    assert "no ledger of rank 4 of 5" in blank.texts("#verdict")[0]
    rows = blank.texts("#processes tr.row")
    assert len(rows) == 4
    assert rows[0].startswith("rank 1 of 5")
    assert "a finding that the others lack" in rows[0]
    blank.one("#processes tr.row button").send_keys(ENTER)
    odd = kinds(blank)
    blank.press(DOWN)
    assert "rank 2 of 5" in blank.texts("#verdict p.faint")[0]
    assert len(kinds(blank)) == len(odd) - 1


def test_ten_thousand_sites_are_drawn_a_part_at_a_time(blank, product, program, tmp_path):
    ledgers = product.record([program("api/annotated"), "start", "stacks=10000"], tmp_path)
    blank.open(product.export(ledgers, "html"))
    assert blank.texts("#findings tr.detail .more") == ["Show more (9,997 left)"]
    blank.one("#flame .tools button:last-child").click()
    assert blank.texts("#flame p")[0].endswith("10,001 handles")
    assert blank.driver.execute_script("return document.querySelectorAll('*').length") < 5000


def test_without_cuda_it_says_so_first(blank, product, tmp_path):
    (tmp_path / "empty").mkdir()
    blank.open(product.export(tmp_path / "empty", "html"))
    assert blank.texts("#verdict")[0].startswith("INCOMPLETE No process was seen to use CUDA")


def test_source_is_quoted_only_as_it_was_run(product, tmp_path):
    script = tmp_path / "script.py"
    shutil.copy2(FIXTURES / "formats/hostile_name.py", script)
    ledgers = product.record([*PYTHON, script, "x", "0"], tmp_path, PYTHONPATH=str(ROOT / "python"))
    assert "!-- steady" in product.export(ledgers, "html").read_text()
    assert "!-- steady" not in product.export(ledgers, "html", "--no-source").read_text()
    script.write_text("\n" + script.read_text())
    assert "!-- steady" not in product.export(ledgers, "html").read_text()
