"""The pages in real browsers, opened from files."""

import re
from functools import cache
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from experiments.replay import show
from experiments.report.figures import BLUE, GREEN, RED, SEARCHER_COLOURS
from experiments.report.player.style import SHORE, WATER, map_shades
from inference import track
from model.io.datasets import load_dataset
from tests.experiments.replay.browsers import DESKTOP, PHONE, SIDEWAYS
from tests.experiments.replay.samples import (
    MARKUP,
    PLAYABLE,
    ROOMS,
    bent_road_beliefs,
    markup_beliefs,
    sample,
    town_story,
)

pytestmark = pytest.mark.browser
# The others differ only in their numbers, which test_displayed.py reads.
WORLDS = [name for name in PLAYABLE if not name.endswith(("-0.2", "evacuation-game"))]

# The canvas's pixels of one colour, in the window's coordinates.
PIXELS = """((colour) => {
    const canvas = one("#board"), corner = canvas.getBoundingClientRect(), found = [];
    const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    for (let at = 0; at < data.length / 4; at++) {
        if ((data[4 * at] << 16 | data[4 * at + 1] << 8 | data[4 * at + 2]) !== colour) continue;
        found.push([corner.x + at - width * Math.floor(at / width), corner.y + Math.floor(at / width)]);
    }
    return found;
})(%s)"""


@cache
def html(name):
    return show(sample(name)).html()


def pixels(page, colour):
    return np.reshape(page.js(PIXELS, int(colour[1:], 16)), (-1, 2))


def picture(page):
    return page.js("one('#board').toDataURL()")


def clock(page):
    return page.text("#clock")


def tip(page):
    """The hovered node's label, and its rows."""
    cells = page.texts("#tip .row > span")
    return page.text("#tip b"), dict(zip(cells[::2], cells[1::2], strict=True))


def share(text):
    return float(text.removesuffix("%")) / 100


@pytest.mark.parametrize("name", WORLDS)
def test_each_world_plays_to_its_end_and_stops(name, visit):
    replay = show(sample(name))
    page, scene = visit(html(name)), replay.scene()
    opening = len(scene) - 1 if name.startswith("beliefs") else 0  # a tracked log opens on its answer
    assert (page.js("document.title"), clock(page)) == (replay.title, scene.clock(opening))
    page.press("Home")
    start = picture(page)
    page.js("one('#speed').value = 16")
    page.click("#play")
    page.js("await until(() => one('#play[aria-pressed=false]'))")
    assert clock(page) == scene.clock(len(scene) - 1)
    assert page.text("#caption").endswith(scene.in_phase().caption(len(scene) - 1))
    assert picture(page) != start
    page.press("Home")
    assert picture(page) == start


def test_buttons_keys_and_scrubber_move_through_time(visit):
    page = visit(html("capture-game"))
    for act, expected in [
        (lambda: page.click("#back"), [0]),
        (lambda: page.click("#forward"), [1]),
        (lambda: page.press("ArrowRight", "Shift+ArrowRight"), [12]),
        (lambda: page.press("ArrowLeft"), [11]),
        (lambda: page.click("#back"), [10]),
        (lambda: page.click("#scrubber"), [149, 150, 151]),
        (lambda: page.press("End", "ArrowRight"), [300]),
    ]:
        act()
        assert int(clock(page).removeprefix("move ")) in expected


def test_space_plays_and_pauses_even_after_a_click_on_another_control(visit):
    page = visit(html("capture-game"))
    page.click("#truth")
    page.js("one('#speed').value = 4")  # at which no frame is spent sliding
    page.press("Space")
    page.js("await until(() => one('#clock').textContent.length > 6)")
    page.press("Space")
    paused = clock(page)
    page.js("await new Promise((done) => setTimeout(done, 300))")
    assert clock(page) == paused != "move 300" and not page.js("one('#truth').checked")


def test_hovering_gives_the_file_s_probabilities_in_each_phase(visit):
    game = sample("chase-game")
    page = visit(html("chase-game"))
    page.press("ArrowRight", "ArrowRight")
    node = game.position.sel(role="prey", round=3).item()
    for phase in game.phase.values:
        page.choose("phase", phase)
        page.point(pixels(page, BLUE).mean(axis=0))
        label, rows = tip(page)
        assert label == str(node) and "here: prey" in rows
        for target in game.target.values:
            expected = game.belief.sel(target=target, round=3, phase=phase, node=node).item()
            assert share(rows[target]) == pytest.approx(float(f"{expected:.3g}"))
    page.point((2, 2))
    assert not page.visible("#tip")


def test_the_likeliest_nodes_are_listed_in_order(visit):
    page = visit(html("beliefs"))
    page.press("Home")
    for belief in sample("beliefs").belief:
        listed = list(map(share, page.texts(".likely > :last-child")))
        assert listed == pytest.approx([p for p in np.sort(belief)[::-1][:3] if p], rel=0.005)
        page.press("ArrowRight")
    assert not page.visible("#truth, #layer, #phase, #route")


def test_a_street_map_s_page_says_what_the_command_says(visit, pursuit):
    printed = pursuit("track", *town_story(), "--out", "town.nc").out
    places = re.findall(r"(\d+\.\d+,\d+\.\d+) +([\d.]+)$", printed, re.MULTILINE)
    page = visit(show("town.nc").html())
    assert len(places) == 5 and page.texts(".likely small") == [where for where, _ in places]
    listed = list(map(share, page.texts(".likely > :last-child")))
    assert listed == pytest.approx([float(chance) for _, chance in places])
    assert page.text(".extent") in printed

    walked = "#7DE8B4"
    assert len(pixels(page, walked)) > 100
    page.press("+", "+", "+", "+")
    [first] = (label for label in page.js("written") if label["text"] == "A")
    assert abs(first["x"] - page.boxes("#board")[0][2] / 2) < 50  # the zoom closes in on the likeliest place
    page.press(*"----", "Home")
    assert len(pixels(page, walked)) == 0 and share(re.search(r"[\d.]+%", page.texts(".ends > *")[1])[0]) <= 1
    assert load_dataset("town.nc").sizes["round"] == page.js("Number(one('#scrubber').max)") + 1


def test_the_truth_is_a_switch(visit):
    page = visit(show(sample("chase-game"), span=(3, None)).html())
    prey = pixels(page, BLUE)
    assert len(prey) > 100 and len(pixels(page, RED)) > 100 and page.visible("#summary")
    page.point(prey.mean(axis=0))
    page.press("t")
    assert len(pixels(page, BLUE)) == len(pixels(page, RED)) == 0 and len(pixels(page, GREEN)) > 100
    assert "here: prey" not in tip(page)[1] and "truly" not in page.text("#likeliest")
    assert not page.visible("#summary")
    page.click("#truth")
    assert len(pixels(page, BLUE)) == len(prey)


def test_a_page_can_open_hidden_and_be_revealed(visit):
    page = visit(show(sample("chase-game"), hide_truth=True).html())
    assert (
        len(pixels(page, BLUE)) == 0 and "caught" not in page.text("#kinds") and not page.visible("#summary")
    )
    page.click("#truth")
    assert len(pixels(page, BLUE)) > 100 and "caught" in page.text("#kinds")


def test_each_layer_draws_its_own_heat(visit):
    page = visit(show(sample("chase-game"), truth=False).html())
    pictures = set()
    for names in (["prey", "predator"], ["prey"], ["predator"]):
        assert page.texts("h2") == [f"Belief: {name}" for name in names]
        pictures.add(picture(page))
        page.press("l")
    assert len(pictures) == 3


def test_a_team_s_view_never_shows_the_other_team_with_the_truth_off(visit):
    game = sample("capture-game")
    red = game.sel(agent=0)
    on_truth = red.belief.isel(x=red.position.sel(axis="x"), y=red.position.sel(axis="y")).values
    move = np.flatnonzero(on_truth < 0.9)[0].item()
    page = visit(show(game, span=(move, None)).html())
    page.press("l")
    page.point(pixels(page, RED).mean(axis=0))
    label, rows = tip(page)
    assert label == "({}, {})".format(*red.position.values[move])
    assert share(rows["red 0"]) == pytest.approx(on_truth[move], rel=0.005)
    page.press("t")
    for peek in (
        lambda: page.press("l"),
        lambda: page.press("l"),
        lambda: page.choose("layer", "red"),
        page.reload,
    ):
        peek()
        assert len(pixels(page, RED)) == 0 and len(pixels(page, BLUE)) > 50


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_zooming_and_dragging_carry_the_nodes_along(size, visit):
    page = visit(html("chase-game"), size)
    whole = picture(page)
    page.click("#zoom-in")
    page.click("#zoom-in")
    left, top, width, _ = page.boxes("#board")[0]
    node = str(sample("chase-game").position.sel(role="agent")[0].item())

    def agent():
        return next(
            np.array([left + at["x"], top + at["y"]]) for at in page.js("written") if at["text"] == node
        )

    start = agent()
    outward = np.array([14 if start[0] > left + width / 2 else -14, 0])
    page.point(start, "down", start + outward / 2, start + outward, "up")
    assert agent() == pytest.approx(start + outward, abs=1)
    assert "here: agent" in tip(page)[1]
    page.press("-", "-")
    assert picture(page) == whole


def test_markup_in_labels_stays_text(visit):
    page = visit(show(markup_beliefs()).html())
    page.press("Home")
    page.point(pixels(page, GREEN).mean(axis=0))
    assert tip(page)[0] == MARKUP[0] and MARKUP[3] in page.text("#caption")
    page.press("ArrowRight")
    page.point(pixels(page, GREEN).mean(axis=0))
    assert tip(page)[0] == MARKUP[1] and MARKUP[4] in page.text("#likeliest")
    assert MARKUP[1] + MARKUP[0] in page.text("#parameters")


def test_two_replays_in_one_notebook_keep_apart(visit):
    page = visit(
        "<!doctype html>" + "".join(show(sample(name))._repr_html_() for name in ("capture-game", "beliefs"))
    )
    page.enter_frame(0)
    page.js("one('#forward').click(), one('#truth').click()")
    assert clock(page) == "move 1"
    page.open()
    page.js("all('iframe')[1].scrollIntoView()")
    page.enter_frame(1)
    assert clock(page) == f"round {sample('beliefs')['round'].values[-1]}"


@pytest.mark.parametrize("name", WORLDS)
def test_every_event_is_marked_named_and_reached_by_a_key(name, visit):
    page, scene = visit(html(name)), show(sample(name)).scene()
    frames = sorted({frame for frame, _ in scene.told()} - {0})
    marked = "".join(page.js("all('#events button').map((mark) => mark.title)"))
    assert len(frames) > 0 and all(event.text in marked for _, event in scene.told())
    page.press("Home")
    for frame in frames:
        page.press("n")
        caption = page.text("#caption")
        assert clock(page) == scene.clock(frame)
        assert all(event.text in caption for at, event in scene.told() if at == frame)
    for frame in frames[-2::-1]:
        page.press("b")
        assert clock(page) == scene.clock(frame)
    page.click("#events button", -1)
    assert clock(page) == scene.clock(frames[-1])


def both_found():
    """A chase whose prey is found in rounds 2 and 5. Its predator is found in every round."""
    game = sample("chase-game")
    game.found.loc["prey", [2, 5]] = True
    return game


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_no_mark_hides_another(size, visit):
    page = visit(show(both_found()).html(), size)
    marks = page.boxes("#events button")
    assert len(marks) >= 9
    for (x, y, width, height), (other_x, other_y, _, _) in combinations(marks, 2):
        assert abs(x - other_x) > width - 1 or abs(y - other_y) > height - 1


def test_each_animal_has_its_chip_and_a_layer_keeps_to_its_own_events(visit):
    page = visit(show(both_found()).html())
    assert {"prey found × 2", "predator found × 6"} <= set(page.texts("#kinds button"))
    page.choose("layer", "prey")
    assert "predator" not in page.text("#kinds")
    page.press("n", "n")
    assert clock(page) == "round 5"


def test_a_chip_keeps_the_focus(visit):
    page = visit(show(sample("chase-game"), truth=False).html())
    page.press("n")
    page.js("one('#kinds button').focus()")
    page.press("ArrowRight", "ArrowRight")
    assert page.js("document.activeElement.textContent") == "predator found × 3"


def test_with_the_truth_off_nothing_comes_before_its_time(visit):
    game = sample("chase-game")
    looks = []
    for each in (game, game.isel(round=slice(4)).assign_attrs(outcome="loss")):
        page = visit(show(each, truth=False).html())
        page.press("ArrowRight", "ArrowRight", "t")
        looks.append(
            (page.js("[document.title, one('#player').innerHTML, one('dl').innerHTML]"), picture(page))
        )
    assert looks[0] == looks[1] and not page.visible("#truth")
    page = visit(show(game, truth=False).html())
    page.press("End")
    assert len(pixels(page, RED)) == 0 and len(pixels(page, BLUE)) > 100 and "caught" in page.text("#kinds")


def test_the_truth_stays_off_after_a_reload(visit):
    page = visit(html("chase-game"))
    shown = "one('details').open = true, one('#parameters').innerText"
    assert "caught" in page.text("#kinds") and "outcome" in page.js(shown)
    page.press("t")
    assert page.js("location.hash") == "#no-truth"
    page.reload()
    assert not page.js("one('#truth').checked") and len(pixels(page, BLUE)) == 0
    assert "caught" not in page.js("one('#player').innerHTML") and "outcome" not in page.js(shown)


def test_the_prior_has_not_heard_the_survey(visit):
    page = visit(show(sample("chase-game"), span=(2, None)).html())
    after = page.text("#readings")
    assert "survey" in page.text("#caption")
    page.choose("phase", "prior")
    assert "survey" not in page.text("#caption") and page.text("#readings") != after


def test_ties_and_long_names_can_be_told_apart(visit):
    page = visit(show(track(nx.cycle_graph(ROOMS), likelihood={1: [1] * 5})).html())
    assert [name[-3:] for name in page.texts(".likely > :first-child")] == ["201", "202", "203"]
    assert page.text(".tied") == "and 2 more at20.0%"
    assert sorted(label["text"][-3:] for label in page.js("written")) == [room[-3:] for room in ROOMS]


def test_a_grid_s_labels_never_overprint_or_stray(visit):
    log = {"round": [1], "survey": [(12, 15)], "found": [True]}
    page = visit(show(track(nx.grid_2d_graph(30, 30), log)).html())
    counts = []
    for _ in range(5):
        labels = page.js("written")
        counts.append(len(labels))
        x, y, width, size = np.array(
            [[label[key] for key in ("x", "y", "width", "size")] for label in labels]
        ).T
        overlaps = (abs(x - x[:, None]) < (width + width[:, None]) / 2) & (abs(y - y[:, None]) < size)
        assert overlaps.sum() == len(labels) and size.min() >= 9
        assert "(12, 15)" in [each["text"] for each in labels]
        page.press("+")
    assert max(counts) > 50
    left, top, _, _ = page.boxes("#board")[0]
    for label in page.js("written")[5::20]:
        page.point((left + label["x"], top + label["y"] - 8))
        assert not page.visible("#tip") or tip(page)[0] == label["text"]


def test_zoom_follows_the_agent_until_a_key_pans(visit):
    page = visit(html("chase-game"))
    page.press("+", "+", "+")
    for _ in range(6):
        assert len(pixels(page, GREEN)) > 200
        page.press("ArrowRight")
    x = pixels(page, GREEN)[:, 0].mean()
    page.press("a", "d", "d")
    assert pixels(page, GREEN)[:, 0].mean() != x
    page.press(*"wwwwwwwwwwwwaaaaaaaaaaaa", "f")
    assert len(pixels(page, GREEN)) > 200


def test_a_map_is_true_to_scale_and_shaded_per_metre(visit):
    beliefs = bent_road_beliefs()
    even = beliefs.assign(belief=beliefs.belief * 0 + beliefs.metres / beliefs.metres.sum())
    page = visit(show(even.isel(report=slice(0))).html())
    assert page.texts(".ends > *") == ["0.833%", "83.3% per km of road or more"]
    x, y = pixels(page, map_shades().colours[-1]).T
    metre = page.boxes("#scale")[0][2] / float(page.text("#scale").removesuffix(" m"))
    assert (np.ptp(x) / metre, np.ptp(y) / metre) == pytest.approx((400, 200), abs=6)
    assert len(set(x[y < y.min() + 8])) > 380 * metre  # the bent road's top, but for the places' dots


def test_one_tap_shows_one_searcher_s_route_alone_with_its_times(visit):
    plan = sample("search-plan-streets")
    page = visit(html("search-plan-streets"), PHONE)
    first, second = SEARCHER_COLOURS[:2]
    among_others = pixels(page, second)
    assert len(pixels(page, first)) > 50
    page.choose("route", "2")
    alone = pixels(page, second)
    assert len(pixels(page, first)) == 0 and np.ptp(alone, axis=0).max() > np.ptp(among_others, axis=0).max()
    legs = plan.isel(leg=plan.leg_searcher == 2)
    assert len({label["text"] for label in page.js("written")} & set(legs.leg_time.values)) >= 2
    assert page.js("one('#briefings').innerText").count("Searcher") == 1
    assert page.texts("[data-trail='1'] td:nth-child(2)") == legs.leg_text.values.tolist()
    page.click("[data-trail='1'] tbody tr", 0)
    assert page.texts("#briefings .chosen td:nth-child(2)") == [legs.leg_text.values[0]]
    assert legs.leg_text.values[0] in page.text("#caption")
    page.click("[data-trail='1'] tbody tr", -1)
    assert (
        legs.leg_text.values[-1] in page.text("#caption")
        and "round 0" not in clock(page)
        and page.boxes("#board")[0][1] > -1
    )
    page.reload()
    assert len(pixels(page, first)) == 0 and len(pixels(page, second)) > 50


def on_screen(page, selector, height=PHONE[1]):
    """Whether it is there, and nothing lies over it."""
    x, y, wide, tall = page.boxes(selector)[0]
    on_top = "one(%s).contains(document.elementFromPoint(%s, %s))"
    return y >= -1 and y + tall <= height + 1 and page.js(on_top, selector, x + wide / 2, y + tall / 2)


def long_plan():
    """Its first searcher's briefing has every line six times."""
    plan = sample("search-plan-streets")
    return plan.isel(leg=np.arange(plan.sizes["leg"]).repeat(np.where(plan.leg_searcher == 1, 6, 1)))


@pytest.mark.parametrize("size", [PHONE, SIDEWAYS])
def test_a_searcher_follows_their_briefing_leg_by_leg(size, visit):
    plan = sample("search-plan-streets")
    page = visit(html("search-plan-streets"), size)
    page.js("location.hash = '#searcher-2', await until(() => one('.alone'))")
    legs = plan.isel(leg=plan.leg_searcher == 2)
    for time, text in zip(legs.leg_time.values, legs.leg_text.values, strict=True):
        page.click("#next-leg")
        assert (clock(page), page.text("#caption")) == (time, text)
        for each in ("#status", "#board", "#next-leg", ".chosen"):
            assert on_screen(page, each, size[1]), each
        streets = {street for street in plan.street_name.values if street and street in text}
        assert streets <= {label["text"] for label in page.js("written")}
    assert page.js("one('#next-leg').disabled")
    page.press("Home")
    assert page.text("#caption") == legs.leg_text.values[0]  # the instruction follows the time


def test_a_long_briefing_is_whole_and_a_tap_keeps_one_s_place(visit):
    page = visit(show(long_plan()).html(), PHONE)
    page.choose("route", "1")
    assert page.js(
        "all('#briefings, #briefings *').every((each) => each.scrollHeight <= each.clientHeight + 1)"
    )
    page.js("all('[data-trail] tbody tr')[15].scrollIntoView({block: 'end'}), scrollBy(0, 80)")
    before = page.js("scrollY")
    page.click("[data-trail='0'] tbody tr", 15)
    assert page.js("scrollY") == before > 300 and on_screen(page, "#board") and on_screen(page, ".chosen")


def test_paper_holds_the_whole_route_and_every_line(visit):
    plan = long_plan()
    text = show(plan).html().replace("@media print", "@media all").replace("screen and", "print and")
    page = visit(text, PHONE)
    page.press("r")
    whole = picture(page)
    page.press("j", "j")
    page.js("dispatchEvent(new Event('beforeprint'))")
    assert picture(page) == whole and not page.visible("button")
    lines = page.js("all('#briefings td:nth-child(2)').map((cell) => cell.offsetHeight && cell.innerText)")
    assert list(filter(None, lines)) == plan.leg_text.values[plan.leg_searcher == 1].tolist()


def test_a_finger_scrolls_past_a_map_until_it_is_magnified(visit):
    page = visit(html("beliefs-ground"), PHONE)
    action = "getComputedStyle(one('#board')).touchAction"
    assert page.js(action) == "pan-y"
    page.click("#zoom-in")
    assert page.js(action) == "none"


def test_a_phone_shows_chips_caption_and_beliefs_with_the_step_buttons(visit):
    page = visit(html("chase-game"), PHONE)
    page.js("one('#kinds').scrollIntoView(), scrollBy(0, -one('header').offsetHeight - 30)")
    assert all(on_screen(page, each) for each in ("#kinds", "#status", "#likeliest", "#forward"))


def test_every_likeliest_place_has_its_letter_on_the_map(visit):
    page = visit(html("beliefs-ground"), PHONE)
    assert set("ABCDE") <= {label["text"] for label in page.js("written")}
    assert "within 100 m" in page.text("#likeliest")


def test_belief_in_the_water_is_not_painted_over(visit):
    beliefs = sample("beliefs-ground").isel(round=[-1], report=slice(0))
    area = beliefs.square_metres + 40 * beliefs.metres
    page = visit(show(beliefs.assign(belief=beliefs.belief * 0 + area / area.sum())).html())
    assert len(pixels(page, WATER)) == 0 < len(pixels(page, SHORE.colour))


@pytest.mark.parametrize("name", ["chase-game", "evacuation-run", "capture-game"])
def test_hiding_the_truth_hides_the_future_even_if_all_is_in_sight(name, visit):
    page = visit(show(sample(name).assign_attrs(hidden="none"), hide_truth=True).html())
    assert not page.visible("#summary, #events button[title*='end'], [data-spoiler]")
    assert page.js("one('#scrubber').max") == "20"
    page.click("#truth")
    assert page.visible("#kinds button") and page.js("one('#scrubber').max") != "20"


def test_switching_the_truth_off_leaves_the_layer_that_has_both_teams_beliefs(visit):
    page = visit(show(sample("capture-game"), layer="both").html())
    page.press("t")
    assert page.texts("#likeliest h2") == ["Belief: blue 1", "Belief: blue 3"]


@pytest.mark.parametrize("name", ["capture-tournament", "chase-results", "posterior"])
def test_results_have_a_figure_and_a_table_that_fit_a_phone(name, visit):
    page = visit(html(name), PHONE)
    [(left, _, width, _)] = page.boxes("img")
    inches = page.js("await one('img').decode(), one('img').naturalWidth") / 180
    assert (
        left >= 0 and left + width <= PHONE[0] and width / inches > 70
    )  # so 10-point text is 10 pixels high
    cells = page.boxes("td")
    assert cells and all(x + wide <= PHONE[0] for x, _, wide, _ in cells)


@pytest.mark.parametrize(
    ("name", "size"),
    [*((name, PHONE) for name in WORLDS), ("chase-game", SIDEWAYS), ("search-plan-streets", SIDEWAYS)],
)
def test_a_phone_can_play_every_page(name, size, visit):
    page = visit(html(name), size)
    assert page.js("document.documentElement.scrollWidth") <= size[0]
    assert page.boxes("#timeline")[0][2] > 290 and page.boxes("#board")[0][3] <= size[1]
    sizes = [label["size"] for label in page.js("written")]
    assert name == "capture-game" or min(sizes) >= 9
    if page.touch:
        controls = np.array(page.boxes("button:not(#events *), select, fieldset input, #truth-switch"))
        assert controls[:, 2:].min() >= 44 and np.array(page.boxes("#events button"))[:, 2:].min() >= 24
    page.press("Home")
    page.click("#forward")
    assert clock(page) == show(sample(name)).scene().clock(1)


def test_a_vehicle_on_the_top_vertex_is_whole_on_a_phone(visit):
    run = sample("evacuation-run")
    board = show(run).scene().board
    run.position[:] = run.vertex[board.points[:, 0].argmin()]  # upright, the leftmost is on top
    page = visit(show(run.assign(on_board=run.on_board + 77)).html(), PHONE)
    assert min(label["y"] for label in page.js("written") if label["text"] == "77") >= 10


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["light", "dark"])
def test_all_text_has_enough_contrast(size, visit):
    def luminance(colour):
        channels = np.array(re.findall(r"\d+", colour)[:3], float) / 255
        return ((channels + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722] + 0.05

    page = visit(html("chase-game"), size)
    inks = page.js(
        "all('body *:not(#play, #play *, #next-leg, input, option)').map((e) => getComputedStyle(e).color)"
    )
    for ground in map(
        luminance, page.js("all('body, .card').map((e) => getComputedStyle(e).backgroundColor)")
    ):
        assert (ground < 0.1) == (size == PHONE)
        assert all(max(ink / ground, ground / ink) > 4.5 for ink in map(luminance, set(inks)))
