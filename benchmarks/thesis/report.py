"""The results as Markdown tables."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from benchmarks.thesis.chart import Bar
from benchmarks.thesis.records import Cell, Record, Records, failures
from benchmarks.thesis.tasks import Task
from lessy_tui.evals.report import wilson
from lessy_tui.harness import context
from lessy_tui.harness.modules import FEATURES

NAMES = {"lessy": "Lessy", "langchain": "LangChain", "smolagents": "smolagents"}


def _table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return f"### {title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _name(cell: Cell) -> str:
    return f"{NAMES[cell.contestant]}, {cell.model}"


class Report:
    def __init__(self, records: Records, tasks: list[Task], bfcl: list[Task], label: str, models: Sequence[str]):
        self._records, self._tasks = records, tasks
        self._sample = [task for task in tasks if task.sample]
        self._bfcl = [task for task in bfcl if task.sample]
        self._cells = [Cell(who, model, label if who == "lessy" else "") for model in models for who in NAMES]

    def _runs(self, cell: Cell, tasks: Iterable[Task]) -> list[tuple[Task, Record]]:
        return [(task, record) for task in tasks if (record := self._records.get(cell, task))]

    def _ran(self, tasks: Sequence[Task]) -> list[Cell]:
        return [cell for cell in self._cells if self._runs(cell, tasks)]

    def _count(self, cell: Cell, tasks: Iterable[Task]) -> tuple[int, int]:
        runs = self._runs(cell, tasks)
        return sum(not failures(task, record) for task, record in runs), len(runs)

    def _solved(self, cell: Cell, tasks: Sequence[Task], *, interval: bool = False) -> str:
        solved, run = self._count(cell, tasks)
        if not run:
            return "not run"
        low, high = wilson(solved / run, run)
        text = f"{solved}/{run}" + (f", {solved / run:.0%} ({low * 100:.0f}-{high * 100:.0f})" if interval else "")
        return text + (f", {len(tasks) - run} not run" if run < len(tasks) else "")

    def _splits(self, title: str, cells: Sequence[Cell], splits: dict[str, list[Task]]) -> str:
        rows = ([_name(cell), *(self._solved(cell, part, interval=True) for part in splits.values())] for cell in cells)
        return _table(title, ["Solved", *splits], rows)

    def _kinds(self, title: str, cells: Sequence[Cell], tasks: list[Task]) -> str:
        rows = (
            [kind.replace("_", " "), *(self._solved(cell, [t for t in tasks if t.kind == kind]) for cell in cells)]
            for kind in dict.fromkeys(task.kind for task in tasks)
        )
        return _table(title, ["Kind", *map(_name, cells)], rows)

    def _wording_rows(self, cells: Sequence[Cell], tasks: list[Task]) -> Iterator[list[str]]:
        """A hedged answer has the right value, but does not stand behind it."""
        lead_ins = [wording.format("") for wording in (context.QUOTED, context.TOLD, context.CLOSEST)]
        for cell in cells:
            runs = [(task, record) for task, record in self._runs(cell, tasks) if not failures(task, record)]
            answers = [record.answer or "" for task, record in runs if task.kind != "absent"]
            quoted, told, hedged = (sum(answer.startswith(lead_in) for answer in answers) for lead_in in lead_ins)
            counts = (len(answers) - quoted - told - hedged, quoted + told, hedged, len(runs) - len(answers))
            yield [_name(cell), *map(str, counts)]

    def _cost(self, cell: Cell, tasks: Iterable[Task]) -> list[str]:
        records = [record for _, record in self._runs(cell, tasks)]
        return [
            f"{fmean(record.prompt_tokens for record in records):,.0f}",
            f"{fmean(record.completion_tokens for record in records):,.0f}",
            f"{fmean(record.model_calls for record in records):.1f}",
            f"{fmean(record.seconds for record in records):.1f}",
            f"{fmean(record.server_seconds for record in records):.1f}",
            str(sum(record.cut_at is not None for record in records)),
        ]

    def _bfcl_rows(self) -> Iterator[list[str]]:
        for cell in self._ran(self._bfcl):
            solved, run = self._count(cell, self._bfcl)
            kinds = ([task for task in self._bfcl if task.kind == kind] for kind in ("simple", "irrelevance"))
            yield [_name(cell), *(self._solved(cell, tasks) for tasks in kinds), str(run - solved)]

    def _feature_rows(self) -> Iterator[list[str]]:
        """Each feature is compared on the tasks that ran both with it and without it."""
        for cell in (cell for cell in self._cells if cell.contestant == "lessy"):
            for feature in FEATURES:
                both = [cell, replace(cell, off=feature)]
                if tasks := [task for task in self._tasks if all(self._records.get(side, task) for side in both)]:
                    solved = [self._solved(side, tasks) for side in both]
                    yield [f"`{feature}`", cell.model, *solved, *(self._cost(side, tasks)[0] for side in both)]

    def sections(self) -> Iterator[str]:
        compared = self._ran(self._sample)
        lessy = [cell for cell in self._ran(self._tasks) if cell.contestant == "lessy"]
        splits = {"All (95% interval)": self._sample, "Need a tool": [task for task in self._sample if task.needs_tool]}
        yield self._splits(f"The sample of {len(self._sample)}", compared, splits)
        yield self._kinds("The sample, by kind", compared, self._sample)
        costs = ["Prompt tokens", "Reply tokens", "Model calls", "Seconds", "Ollama's CPU seconds", "Tasks cut short"]
        rows = ([_name(cell), *self._cost(cell, self._sample)] for cell in compared)
        yield _table("Mean cost of a task in the sample", ["", *costs], rows)
        if lessy:
            held_out = [task for task in self._tasks if task.held_out]
            splits = {"Tuned on": [task for task in self._tasks if not task.held_out], "Held out": held_out}
            yield self._splits(f"Lessy on all {len(self._tasks)}", lessy, splits)
            yield self._kinds("Held out, by kind", lessy, held_out)
            wordings = ["", "The model's words", "The source's or the user's", "Hedged", "Rightly not found"]
            yield _table("Held out and solved, by whose words", wordings, self._wording_rows(lessy, held_out))
        if bfcl := [*self._bfcl_rows()]:
            yield _table("BFCL", ["", "Simple", "Irrelevance", "Errors"], bfcl)
        if features := [*self._feature_rows()]:
            headings = ["Feature", "Model", "Solved with it", "Without", "Prompt tokens with it", "Without"]
            yield _table("The worth of each feature", headings, features)

    def bars(self) -> list[Bar]:
        bars = []
        for cell in self._ran(self._sample):
            solved, run = self._count(cell, self._sample)
            bars.append(Bar(_name(cell), solved, run, wilson(solved / run, run), stands_out=cell.contestant == "lessy"))
        return sorted(bars, key=lambda bar: -bar.solved / bar.run)
