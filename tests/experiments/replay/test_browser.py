"""The page, in a real Chromium, opened from a file."""

import io
import re
import shutil

import networkx as nx
import numpy as np
import pytest
from PIL import Image

from experiments.replay import show
from experiments.report.figures import BLUE, GREEN, RED
from inference import track
from tests.experiments.replay.samples import (
    MARKUP,
    NAMES,
    PLAYABLE,
    ROOMS,
    bent_road_beliefs,
    markup_beliefs,
    sample,
)

pytestmark = pytest.mark.browser

# The centre of the canvas's pixels of one colour, in the window's coordinates, and how many there are.
FIND_COLOUR = """(canvas, colour) => {
    const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const corner = canvas.getBoundingClientRect(), wanted = parseInt(colour.slice(1), 16);
    let [x, y, count] = [0, 0, 0];
    for (let at = 0; at < data.length; at += 4) {
        if ((data[at] << 16 | data[at + 1] << 8 | data[at + 2]) !== wanted) continue;
        [x, y, count] = [x + (at / 4) % width, y + Math.floor(at / 4 / width), count + 1];
    }
    return [corner.x + x / count, corner.y + y / count, count];
}"""
# Keeps in `written` each text of the latest drawing: its middle, its width and its size.
SPY_ON_TEXT = """{
    const pen = CanvasRenderingContext2D.prototype, { scale, fillText } = pen;
    pen.scale = function (...factors) { window.written = []; scale.apply(this, factors); };
    pen.fillText = function (text, x, y) {
        const size = parseFloat(this.font.match(/[\\d.]+px/));
        if (text) written.push({ text, x, y: y - 0.36 * size, width: this.measureText(text).width, size });
        fillText.call(this, text, x, y);
    };
}"""
PHONE = {"width": 375, "height": 700}


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.fail(
            "the browser tests need chromium on PATH; on Debian: apt-get install chromium", pytrace=False
        )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page. The test fails if that page requests anything, or reports an error."""
    context, file, faults = browser.new_context(offline=True), tmp_path / "page.html", []
    page = context.new_page()
    page.add_init_script(SPY_ON_TEXT)
    page.on("request", lambda request: request.url == file.as_uri() or faults.append(request.url))
    page.on("pageerror", lambda error: faults.append(error))
    # A request that the page's own policy blocks shows only as an error on the console.
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))

    def open_page(text):
        file.write_text(text, encoding="utf-8")
        page.goto(file.as_uri())
        if page.locator("#player").count():
            settle(page)
        return page

    yield open_page
    context.close()
    assert faults == []


def settle(page):
    page.evaluate("() => new Promise(requestAnimationFrame)")
    page.wait_for_selector("#player[aria-busy=false]")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    settle(page)


def find(page, colour):
    return page.locator("#board").evaluate(FIND_COLOUR, colour)


def picture(page):
    return page.locator("#board").evaluate("canvas => canvas.toDataURL()")


def clock(page):
    return page.text_content("#clock")


def tip(page):
    """The hovered node's label, and its rows."""
    cells = page.locator("#tip .row > span").all_text_contents()
    return page.text_content("#tip b"), dict(zip(cells[::2], cells[1::2], strict=True))


def share(text):
    return float(text.removesuffix("%")) / 100


@pytest.mark.parametrize("name", PLAYABLE)
def test_each_world_plays_to_its_end_and_stops(name, visit):
    replay = show(sample(name))
    page, scene = visit(replay.html()), replay.scene()
    assert (page.title(), clock(page)) == (replay.title, scene.clock(0))
    start = picture(page)
    page.select_option("#speed", "16")
    page.click("#play")
    page.wait_for_selector(f"#clock:text-is('{scene.clock(len(scene) - 1)}')")
    page.wait_for_selector("#play[aria-pressed=false]")
    assert page.text_content("#caption").endswith(scene.in_phase().caption(len(scene) - 1))
    assert picture(page) != start
    press(page, "Home")
    assert picture(page) == start


@pytest.mark.parametrize("name", sorted(set(NAMES) - set(PLAYABLE)))
def test_results_have_a_figure_and_a_table(name, visit):
    page = visit(show(sample(name)).html())
    assert page.locator("img").evaluate("image => image.naturalWidth") > 1000
    assert page.locator("td").first.is_visible()


def test_buttons_keys_and_scrubber_move_through_time(visit):
    page = visit(show(sample("capture-game")).html())
    for act, expected in [
        (lambda: page.click("#back"), 0),
        (lambda: page.click("#forward"), 1),
        (lambda: press(page, "ArrowRight", "Shift+ArrowRight"), 12),
        (lambda: page.click("#scrubber"), 150),
        (lambda: press(page, "ArrowLeft"), 149),
        (lambda: page.click("#back"), 148),
        (lambda: press(page, "End", "ArrowRight"), 300),
    ]:
        act()
        assert clock(page) == f"move {expected}"


def test_space_plays_and_pauses_even_after_a_click_on_another_control(visit):
    page = visit(show(sample("capture-game")).html())
    page.click("#truth")
    page.keyboard.press("Space")
    page.wait_for_selector("#clock:text-matches('move [1-9][0-9]')")
    press(page, "Space")
    paused = clock(page)
    page.wait_for_timeout(300)
    assert clock(page) == paused and not page.is_checked("#truth")


def test_hovering_gives_the_file_s_probabilities_in_each_phase(visit):
    game = sample("chase-game")
    page = visit(show(game).html())
    press(page, "ArrowRight", "ArrowRight")
    node = game.position.sel(role="prey", round=3).item()
    for phase in game.phase.values:
        page.get_by_role("radio", name=phase).check()
        page.mouse.move(*find(page, BLUE)[:2])
        label, rows = tip(page)
        assert label == str(node) and "here: prey" in rows
        for target in game.target.values:
            expected = game.belief.sel(target=target, round=3, phase=phase, node=node).item()
            assert share(rows[target]) == pytest.approx(float(f"{expected:.3g}"))
    page.mouse.move(0, 0)
    assert page.is_hidden("#tip")


def test_the_likeliest_nodes_are_listed_in_order(visit):
    beliefs = sample("beliefs")
    page = visit(show(beliefs).html())
    for belief in beliefs.belief:
        listed = [share(text) for text in page.locator(".likely > :last-child").all_text_contents() if text]
        assert listed == pytest.approx([p for p in np.sort(belief)[::-1][:3] if p], rel=0.005)
        press(page, "ArrowRight")
    assert page.is_hidden("#truth") and page.is_hidden("#layer") and page.is_hidden("#phase")


def test_the_truth_is_a_switch(visit):
    page = visit(show(sample("chase-game"), span=(3, None)).html())
    x, y, count = find(page, BLUE)
    assert count > 100 and find(page, RED)[2] > 100
    page.mouse.move(x, y)
    press(page, "t")
    assert find(page, BLUE)[2] == find(page, RED)[2] == 0 and find(page, GREEN)[2] > 100
    assert "here: prey" not in tip(page)[1] and "truly" not in page.text_content("#likeliest")
    page.check("#truth")
    settle(page)
    assert find(page, BLUE)[2] == count


def test_each_layer_draws_its_own_heat(visit):
    page = visit(show(sample("chase-game"), truth=False).html())
    pictures = set()
    for names in (["prey", "predator"], ["prey"], ["predator"]):
        assert page.locator("h2").all_text_contents() == [f"Belief: {name}" for name in names]
        pictures.add(picture(page))
        press(page, "l")
    assert len(pictures) == 3


def test_a_team_s_view_of_the_maze(visit):
    game = sample("capture-game")
    red = game.sel(agent=0)
    on_truth = red.belief.isel(x=red.position.sel(axis="x"), y=red.position.sel(axis="y")).values
    move = np.flatnonzero(on_truth < 0.9)[0].item()
    page = visit(show(game, layer="blue", span=(move, None)).html())
    page.mouse.move(*find(page, RED)[:2])
    label, rows = tip(page)
    assert label == "({}, {})".format(*red.position.values[move])
    assert share(rows["red 0"]) == pytest.approx(on_truth[move], rel=0.005)
    press(page, "t")
    assert find(page, RED)[2] == 0 and find(page, BLUE)[2] > 50


def test_zooming_and_dragging_carry_the_nodes_along(visit):
    page = visit(show(sample("capture-game"), span=(150, None)).html())
    whole = picture(page)
    press(page, "+")
    box = page.locator("#board").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for dx, dy in ((dx, dy) for dx in (20, 70) for dy in (20, 70, -30)):
        page.mouse.move(x + dx, y + dy)
        if page.is_visible("#tip"):
            break
    label = tip(page)[0]
    page.mouse.down()
    page.mouse.move(x + dx - 120, y + dy, steps=4)
    page.mouse.up()
    assert page.is_visible("#tip") and tip(page)[0] == label
    press(page, "-")
    assert picture(page) == whole


def test_markup_in_labels_stays_text(visit):
    page = visit(show(markup_beliefs()).html())
    page.mouse.move(*find(page, GREEN)[:2])
    assert tip(page)[0] == MARKUP[0] and MARKUP[3] in page.text_content("#caption")
    press(page, "ArrowRight")
    page.mouse.move(*find(page, GREEN)[:2])
    assert tip(page)[0] == MARKUP[1] and MARKUP[4] in page.text_content("#likeliest")
    assert MARKUP[1] + MARKUP[0] in page.text_content("#parameters")


def test_two_replays_in_one_notebook_keep_apart(visit):
    page = visit("<!doctype html>" + "".join(show(sample(name))._repr_html_() for name in PLAYABLE[:2]))
    first, second = page.frames[1:]
    settle(first)
    second.frame_element().scroll_into_view_if_needed()
    settle(second)
    second.click("#forward")
    assert (clock(first), clock(second)) == ("round 1", "move 1")


@pytest.mark.parametrize("name", PLAYABLE)
def test_every_event_is_marked_named_and_reached_by_a_key(name, visit):
    replay = show(sample(name))
    page, scene = visit(replay.html()), replay.scene()
    frames = sorted({frame for frame, _ in scene.told()} - {0})
    assert len(frames) > 0 and page.locator("#events button").count() >= len(frames)
    for frame in frames:
        press(page, "n")
        caption = page.text_content("#caption")
        assert clock(page) == scene.clock(frame)
        assert all(event.text in caption for at, event in scene.told() if at == frame)
    for frame in frames[-2::-1]:
        page.click("#last-event")
        assert clock(page) == scene.clock(frame)
    page.locator("#events button").last.click()
    assert clock(page) == scene.clock(frames[-1])


def test_with_the_truth_off_nothing_comes_before_its_time(visit):
    game = sample("chase-game")
    looks = []
    for each in (game, game.isel(round=slice(4)).assign_attrs(outcome="loss")):
        page = visit(show(each, truth=False).html())
        press(page, "ArrowRight", "ArrowRight", "t")
        looks.append(
            (page.title(), page.inner_html("#player"), page.inner_html("#parameters"), picture(page))
        )
    assert looks[0] == looks[1] and page.is_hidden("#truth")
    page = visit(show(game, truth=False).html())
    press(page, "End")
    assert find(page, RED)[2] == 0 and find(page, BLUE)[2] > 100 and "caught" in page.text_content("#kinds")


def test_the_truth_stays_off_after_a_reload(visit):
    page = visit(show(sample("chase-game")).html())
    page.click("summary")
    assert "caught" in page.inner_text("#kinds") and "outcome" in page.inner_text("#parameters")
    press(page, "t")
    page.reload()
    settle(page)
    page.click("summary")
    assert not page.is_checked("#truth") and find(page, BLUE)[2] == 0
    assert "caught" not in page.inner_html("#player") and "outcome" not in page.inner_text("#parameters")


def test_the_prior_has_not_heard_the_survey(visit):
    page = visit(show(sample("chase-game"), span=(2, None)).html())
    after = page.text_content("#readings")
    assert "survey" in page.text_content("#caption")
    page.get_by_role("radio", name="prior").check()
    assert "survey" not in page.text_content("#caption") and page.text_content("#readings") != after


def test_ties_and_long_names_can_be_told_apart(visit):
    page = visit(show(track(nx.cycle_graph(ROOMS), likelihood={1: [1] * 5})).html())
    assert [name[-3:] for name in page.locator(".likely > :first-child").all_text_contents()] == [
        "201",
        "202",
        "203",
    ]
    assert page.text_content(".tied") == "and 2 more at20.0%"
    assert sorted(label["text"][-3:] for label in page.evaluate("written")) == [room[-3:] for room in ROOMS]


def test_a_grid_s_labels_never_overprint_or_stray(visit):
    log = {"round": [1], "survey": [(12, 15)], "found": [True]}
    page = visit(show(track(nx.grid_2d_graph(30, 30), log)).html())
    box, counts = page.locator("#board").bounding_box(), []
    for _ in range(5):
        labels = page.evaluate("written")
        counts.append(len(labels))
        x, y, width, size = np.array(
            [[label[key] for key in ("x", "y", "width", "size")] for label in labels]
        ).T
        overlaps = (abs(x - x[:, None]) < (width + width[:, None]) / 2) & (abs(y - y[:, None]) < size)
        assert (
            overlaps.sum() == len(labels)
            and size.min() >= 9
            and "(12, 15)" in [each["text"] for each in labels]
        )
        press(page, "+")
    assert max(counts) > 50
    for label in page.evaluate("written")[5::20]:
        page.mouse.move(box["x"] + label["x"], box["y"] + label["y"] - 8)
        assert page.is_hidden("#tip") or tip(page)[0] == label["text"]


def test_zoom_follows_the_agent_until_a_key_pans(visit):
    page = visit(show(sample("chase-game")).html())
    press(page, "+", "+", "+")
    for _ in range(6):
        assert find(page, GREEN)[2] > 200
        press(page, "ArrowRight")
    x = find(page, GREEN)[0]
    press(page, "a", "d", "d")
    assert find(page, GREEN)[0] != x
    press(page, *"wwwwwwwwwwwwaaaaaaaaaaaa", "f")
    assert find(page, GREEN)[2] > 200


def test_a_map_is_true_to_scale_and_shaded_per_metre(visit):
    beliefs = bent_road_beliefs()
    even = beliefs.assign(belief=beliefs.belief * 0 + beliefs.metres / beliefs.metres.sum())
    page = visit(show(even.isel(report=slice(0))).html())
    assert page.text_content(".ends") == "083.3% per km or more"
    picture = Image.open(io.BytesIO(page.locator("#board").screenshot())).convert("RGB")
    red, green, blue = np.asarray(picture).astype(int).transpose(2, 0, 1)
    y, x = np.nonzero((red < 100) & (blue > green + 50))  # the darkest shade
    metre = page.locator("#scale").bounding_box()["width"] / float(
        page.text_content("#scale").removesuffix(" m")
    )
    assert (np.ptp(x) / metre, np.ptp(y) / metre) == pytest.approx((400, 200), abs=6)
    assert len(set(x[y < y.min() + 8])) > 395 * metre  # the whole of the bent road's top


@pytest.mark.parametrize("name", NAMES)
def test_a_phone_can_read_every_page(name, visit):
    page = visit(show(sample(name)).html())
    page.set_viewport_size(PHONE)
    if name in PLAYABLE:
        settle(page)
        settle(page)
        sizes = [label["size"] for label in page.evaluate("written")]
        assert name == "capture-game" or (len(sizes) >= 8 and min(sizes) >= 9)
    else:
        assert page.locator("img").evaluate("image => image.width / image.getAttribute('width')") > 0.79
        assert page.evaluate(
            "[...document.querySelectorAll('td')].every(td => td.getBoundingClientRect().right < 375)"
        )
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_all_text_has_enough_contrast(visit):
    page = visit(show(sample("chase-game")).html())
    colours = page.evaluate(
        "[...document.querySelectorAll('body *:not(#play, #play *, input)')]"
        ".map(each => getComputedStyle(each).color)"
    )
    for colour in set(colours):
        channels = np.array(re.findall(r"\d+", colour)[:3], float) / 255
        assert 0.95 / (((channels + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722] + 0.05) > 4.5
