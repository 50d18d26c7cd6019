"""A bound that ends exploring while it gives content is reported, and one that ends a fruitless control is not."""

import asyncio
from unittest.mock import patch

import pytest

from hirsel.shared.capture.browser import driver
from hirsel.shared.capture.browser.chromium import Chromium
from hirsel.shared.capture.browser.explorer import agenda, scrolls, stepper
from hirsel.shared.capture.browser.explorer.supervisor import Supervisor
from hirsel.shared.rules import progress
from hirsel.shared.rules.step_omissions import bounds_reached
from hirsel.shared.rules.steps import ExplorePlan
from hirsel.shared.runtime.settings import Settings
from tests.shared.capture.browser.test_exploring import visit

NUMBERED = """<p id=o></p><button id=go class=next>Nesaf</button><script>let n = 100;
    go.onclick = async () => { await (await fetch('/n?' + ++n)).text();
        o.textContent = `%s ${n}`; go.disabled = n == %d }</script>"""
CALENDAR = """<h2 id=h></h2><div id=days></div><button class=next onclick="show(++month)">Weiter</button>
    <script>let month = 0; async function show() { await (await fetch('/month?' + month)).text();
        h.textContent = `${month + 1}/2030`;
        days.innerHTML = [...Array(28).keys()].map(n => `<i>${n + 1}</i>`).join('');
        if (%s) await append(days, 'event-' + month) } show()</script>"""
# The supervisor leaves the ewes, which would take a minute.
OPTIONS = """<select id=s onchange="%s"></select><p id=o></p><script>
    s.innerHTML = '<option>Ewe'.repeat(498) + '<option>A<option>B' + '<option>Ram'.repeat(%d)</script>"""
NESTED = """<script>const deeper = (n) => document.body.append(make('button', {className: 'abcde'[n],
    textContent: 'Ouvrir', async onclick() { this.remove(); await append(document.body, 'deep-' + n);
    if (n < %d) deeper(n + 1) }})); deeper(0)</script>"""
BOXES = """<script>const box = (n) => { const it = document.body.appendChild(make('div', {className: 'abcde'[n],
    style: 'height:50px; overflow:auto', innerHTML: '<p style="height:120px">'}));
    it.addEventListener('scroll', async () => { await append(document.body, 'box-' + n);
        if (n < %d) box(n + 1) }, {once: true}) }
    </script><button onclick="this.remove(); append(document.body, 'boxes'); box(0)">Mostrar</button>"""
CROWD = """<p id=o></p><script>for (let n = 0; n < 5001; n++)
    document.body.append(make('b', {textContent: 'Rad', onclick() {}}))
    </script><button onclick="load(o, 'below')">Fler</button>"""
ROUTES = """<p id=o></p><script>onhashchange = () => %s;
    for (const name of 'abcde') document.body.append(make('a', {href: '#/' + name, textContent: name}))</script>"""
LOADS = "load(o, 'route-' + location.hash.slice(2))"
BUSY = """<div id=o></div><button id=go class=more>Mer</button><script>let n = 0;
    go.onclick = async () => ++n == 3 ? (await fetch('/busy'), go.hidden = %s)
        : n < 5 && append(o, 'row-' + n)</script>"""
POP_UP = """<div id=o></div><button id=go class=more>Mer</button><script>let n = 0;
    go.onclick = () => { if (++n == 2) document.body.append(make('div', {style: 'position:fixed; inset:0'}));
        if (n < 5) append(o, 'row-' + n) }</script>"""
# The second button needs a reload, after which the page looks ready before it is.
LATE = """<p id=o></p><button class=a onclick="load(o, 'first')">Eins</button>
    <button class=b onclick="isReady && load(o, 'late')">Zwei</button>
    <script>o.textContent = 'Leer'; isReady = false; setTimeout(() => isReady = true, 1200)</script>"""


class Spent(Supervisor):
    """Allows two routes."""

    async def before(self, control):
        return control.label in ("#/a", "#/b")


class Choosy(Supervisor):
    def allows(self, control, facts):
        return control.label != "Ewe"


CASES = {
    "records": (NUMBERED % ("Cofnod", 0), "still giving a new numbered line"),
    "records that end at the bound": (NUMBERED % ("Cofnod", 105), None),
    "page numbers": (NUMBERED % ("Tudalen", 0), None),
    "events": (CALENDAR % "true", 'the control "Weiter" was still giving new events'),
    "empty months": (CALENDAR % "false", None),
    "options": (OPTIONS % ("load(o, 'option-' + value)", 1), 'the option "B" is the last of its kind'),
    "options that all fit": (OPTIONS % ("load(o, 'option-' + value)", 0), None),
    "options that do nothing": (OPTIONS % ("", 1), None),
    "depth": (NESTED % 4, "deeper than any that are tried"),
    "depth that fits": (NESTED % 2, None),
    "boxes": (BOXES % 4, "in more boxes than are scrolled"),
    "boxes that fit": (BOXES % 1, None),
    "a busy site": (BUSY % "true", "when the site answered that it was too busy"),
    "a site that recovers": (BUSY % "false", None),
    "pop-up": (POP_UP, None),
    "crowd": (CROWD, None),
    "routes": (ROUTES % LOADS, None),
    "routes that are cut": (ROUTES % LOADS, "no time to visit #/c"),
    "empty routes": (ROUTES % "0", None),
    "late": (LATE, None),
}


@pytest.fixture(scope="module")
def visits(chromium, tmp_path_factory):
    def options(name):
        if "routes" in name:
            return {
                "plan": ExplorePlan(presses=False),
                "supervisor": Supervisor() if name == "routes" else Spent(),
            }
        return {"supervisor": Choosy()}

    async def visit_all():
        async with Chromium(Settings(dir=tmp_path_factory.mktemp("cuts"))) as browser:
            visiting = (visit(browser, markup, **options(name)) for name, (markup, _) in CASES.items())
            return dict(zip(CASES, await asyncio.gather(*visiting), strict=True))

    with (
        patch.dict(progress.PATIENCE, {progress.StepWorth.LITTLE: 4}),
        patch.multiple(progress, MOST_MONTHS=4, LATELY=3),
        patch.object(agenda, "DEEPEST", 2),
        patch.object(scrolls, "MOST_ROUNDS", 2),
        patch.object(driver, "MOST_BARREN_ROUTES", 2),
    ):
        return asyncio.run(visit_all())


@pytest.mark.parametrize("name", CASES)
def test_a_bound_is_a_loss_only_while_there_is_content(visits, name):
    details, expected = [each.detail for each in bounds_reached(visits[name].result)], CASES[name][1]
    assert [expected in each for each in details] == [True] if expected else details == []


def test_what_is_in_reach_is_taken(visits):
    assert visits["crowd"].data == {"below"}
    assert visits["pop-up"].data == {f"row-{n}" for n in range(1, 5)}
    assert visits["routes"].data == {f"route-{name}" for name in "abcde"}
    assert visits["late"].data == {"first", "late"}
    assert stepper.RELOAD in [step.control for step in visits["late"].result.steps]
