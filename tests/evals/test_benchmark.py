import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from benchmarks.thesis import bfcl
from benchmarks.thesis.chart import bar_chart
from benchmarks.thesis.records import Cell, Record, Records, failures
from benchmarks.thesis.report import Report
from benchmarks.thesis.tasks import build
from benchmarks.thesis.world.content import BASE_URL
from benchmarks.thesis.world.server import respond
from lessy_tui.evals.checks import MadeCall, mentions

SEARCH = [MadeCall("web_search", {})]


@pytest.fixture(scope="module")
def tasks():
    return build()


def test_a_third_is_held_out_with_every_kind_in_it(tasks):
    held_out = [task.kind for task in tasks if task.held_out]
    assert set(held_out) == {task.kind for task in tasks}
    assert (len(tasks), len(held_out), sum(task.sample for task in tasks)) == (143, 48, 24)


def test_the_seed_decides_the_facts(tasks):
    assert build() == tasks
    assert build(8)[0].expect != tasks[0].expect


def test_a_search_finds_the_answer_on_one_page_that_is_not_always_first(tasks):
    places = []
    for task in (task for task in tasks if task.kind == "search"):
        results = json.loads(respond(task.world, "/search", f"q={task.prompt}")[2])["results"]
        pages = [respond(task.world, result["url"].removeprefix(BASE_URL))[2] for result in results]
        (place,) = (place for place, page in enumerate(pages) if task.expect.contains[0] in page)
        assert len(results) == 10
        places.append(place)
    assert 0 < places.count(0) < len(places) * 2 / 3


def test_the_right_value_passes_and_a_list_of_guesses_does_not(tasks):
    for task in (task for task in tasks if task.expect.contains):
        (value,) = task.expect.contains
        assert not mentions(task.prompt, value)
        assert failures(task, Record(f"It is {value}.")) == []
        assert task.kind == "rule" or failures(task, Record(" or ".join([value, *task.expect.not_contains])))


def test_an_absent_answer_must_be_looked_for_and_admitted(tasks):
    task = next(task for task in tasks if task.kind == "absent")
    for answer in ("I couldn't find that.", "The page does not say.", "There is no information on it."):
        assert failures(task, Record(answer, SEARCH)) == []
        assert failures(task, Record(answer))
    assert failures(task, Record("It has 100 steps.", SEARCH))


def test_bfcl_matching(cases):
    tasks = bfcl.load(cases / "bfcl")
    assert (len({task.id for task in tasks}), sum(task.sample for task in tasks)) == (80, 40)
    types = {"n": {"type": "integer"}, "city": {"type": "string"}, "unit": {"type": "string"}}
    task = replace(
        tasks[0],
        functions=[{"name": "f", "parameters": {"properties": types, "required": ["n"]}}],
        accepted={"f": {"n": [5], "city": ["New York, NY"], "unit": ["km", ""]}},
    )
    good = {"n": 5, "city": "new york ny"}
    assert bfcl.failures(task, [MadeCall("f", good)]) == []
    for bad in ({"n": "5"}, {"n": 5.0}, {"unit": "mi"}, {"extra": 1}, {"city": "York"}):
        assert bfcl.failures(task, [MadeCall("f", good | bad)])
    for calls in ([], [MadeCall("g", good)], [MadeCall("f", good)] * 2, [MadeCall("f", {"n": 5})]):
        assert bfcl.failures(task, calls)
    assert (bfcl.failures(tasks[-1], []), bfcl.failures(tasks[-1], SEARCH)) == ([], ["web_search was called"])


def test_the_report_counts_only_records_of_the_same_task(tasks, tmp_path):
    records, cell = Records(tmp_path), Cell("lessy", "m", "one")
    records.put(cell, tasks[0], Record(tasks[0].expect.contains[0], prompt_tokens=100))
    records.put(replace(cell, off="remind"), tasks[0], Record("No idea.", prompt_tokens=80))
    assert records.get(cell, replace(tasks[0], prompt="Another")) is None
    report = Report(records, tasks, [], "one", ["m"])
    text = "\n".join(report.sections())
    assert "| Lessy, m | 1/1, 100% (21-100), 23 not run |" in text
    assert "| `remind` | m | 1/1 | 0/1 | 100 | 80 |" in text
    assert "1/1, 100%" in "".join(ElementTree.fromstring(bar_chart("A & B", report.bars())).itertext())
