"""Finds what would go wrong in a file's steps: an unknown placeholder, step or field, or keys that do not agree."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from lessy_tui.core.module import Module
from lessy_tui.errors import LessyError
from lessy_tui.modules.conditions import condition
from lessy_tui.modules.files import DELEGATE, Written
from lessy_tui.modules.placeholders import Reference, reference, references_in
from lessy_tui.modules.schemas import Schema, check_schema, element_schema, field_schema
from lessy_tui.settings.yaml_files import FileProblem
from lessy_tui.suggest import did_you_mean, same_name

PIPELINE_KEYS = ("for_each", "skip_if", "stop_if", "send_back", "follow_up")
_TEXT: Schema = {"type": "string"}


class StepCheck:
    """Each method raises FileProblem."""

    def __init__(self, written: Written, steps: Sequence[Module], index: int) -> None:
        self._written = written
        self._steps = steps
        self._index = index
        self._module = steps[index]

    def keys(self, trust_schema: bool) -> None:
        module, problem = self._module, self._written.problem
        offered = [*module.allowed_tools, *([DELEGATE] if module.delegates else [])]
        for name in module.steps:
            if name not in offered:
                needs = "the module needs `delegates`" if name == DELEGATE else "it must be in `allowed_tools` too"
                raise problem(f"`{name}` is in `steps`, so {needs}.", "steps")
        if module.call and module.answer is not None:
            raise problem("A step has `call` or `answer`, and not both.", "answer")
        if module.arguments and not module.call:
            raise problem("`arguments` are for the tool that `call` names, and there is no `call`.", "arguments")
        for key in ("skip_if", "stop_if", "send_back", "follow_up", "call", "answer"):
            if len(self._steps) == 1 and getattr(module, key):
                raise problem(f"`{key}` is for a step of a pipeline, and this file has one module.", key)
        if module.output is not None and not trust_schema:
            with self._at("output"):
                check_schema(module.output)

    def flow(self) -> None:
        module = self._module
        if isinstance(module.for_each, str):
            with self._at("for_each"):
                self._list_schema(module.for_each)
        if module.skip_if:
            with self._at("skip_if"):
                self._condition(module.skip_if, self._index)
        if module.stop_if:
            with self._at("stop_if"):
                self._condition(module.stop_if, self._index + 1)
        if back := module.send_back:
            with self._at("send_back", "to"):
                self._step(back.to or module.name, self._index + 1)
            with self._at("send_back", "when"):
                self._condition(back.when, self._index + 1)
            with self._at("send_back", "message"):
                for each in references_in(back.message):
                    self._placeholder(each, self._index + 1, has_item=False)

    def placeholders(self) -> None:
        module = self._module
        for key in ("query", "arguments", "answer"):
            with self._at(key):
                for each in references_in(getattr(module, key)):
                    self._placeholder(each, self._index, has_item=bool(module.for_each))

    def manual(self) -> None:
        """Other braces in a manual are text, since manuals often show a template."""
        names = [step.name for step in self._steps]
        for each in references_in(self._module.system_prompt):
            if each[0] in ("input", "item") or (len(each) > 1 and same_name(each[0], names)):
                cause = f"A manual takes only `{{date}}`. Move `{{{'.'.join(each)}}}` to `query`."
                raise self._written.problem(cause, "system_prompt")

    @contextmanager
    def _at(self, *place: str) -> Iterator[None]:
        try:
            yield
        except FileProblem:
            raise
        except LessyError as error:
            raise self._written.problem(str(error), *place) from None

    def _placeholder(self, wanted: Reference, before: int, has_item: bool) -> None:
        name = wanted[0]
        if name in ("input", "date"):
            field_schema(_TEXT, wanted)
        elif name == "item":
            if not has_item:
                raise LessyError(
                    "`{item}` has a value only in the `query`, `arguments` or `answer` of a `for_each` step."
                )
            if isinstance(self._module.for_each, str):
                field_schema(element_schema(self._list_schema(self._module.for_each)), wanted)
        elif same_name(name, names := [step.name for step in self._steps]):
            self._schema(wanted, before)
        else:
            written = ".".join(wanted)
            hint = did_you_mean(name, ["input", "date", "item", *names])
            as_text = f"If `{{{written}}}` is text, write `{{{{{written}}}}}`."
            raise LessyError(f"There is no placeholder or step `{name}`.{hint} {as_text}")

    def _step(self, name: str, before: int) -> Module:
        steps = {step.name: step for step in self._steps}
        found = same_name(name, steps)
        if not found:
            raise LessyError(f"There is no step `{name}`.{did_you_mean(name, steps)}")
        if found not in list(steps)[:before]:
            raise LessyError(f"The step `{found}` has not run yet at this point.")
        return steps[found]

    def _schema(self, wanted: Reference, before: int) -> Schema:
        step = self._step(wanted[0], before)
        if step.output is None and not step.call and len(wanted) > 1 and not wanted[1].isdecimal():
            raise LessyError(f"`{step.name}` has no `output`, so it has no field `{wanted[1]}`.")
        schema = step.output or ({} if step.call else _TEXT)
        return field_schema({"type": "array", "items": schema} if step.for_each else schema, wanted)

    def _list_schema(self, written: str) -> Schema:
        schema = self._schema(reference(written), self._index)
        if schema.get("type") in ("number", "integer", "boolean"):
            raise LessyError(f"`{written}` is not a list.")
        return schema if schema.get("type") == "array" else {}

    def _condition(self, written: str, before: int) -> None:
        test = condition(written)
        schema = element_schema(self._schema(test.field, before))
        field = ".".join(test.field)
        values = [True, False] if schema.get("type") == "boolean" else schema.get("enum")
        if test.sign and values and not any(map(test.passes, values)):
            choices = ", ".join(str(value).lower() if isinstance(value, bool) else str(value) for value in values)
            raise LessyError(f"`{field}` is never `{test.value}`. It is one of: {choices}.")
        if not test.sign and values and all(isinstance(value, str) and value for value in values):
            raise LessyError(f"`{field}` is never empty. Compare it, as in `{field} == {values[0]}`.")
        if test.sign and not values and schema.get("type") in ("number", "integer") and not test.compares_numbers:
            raise LessyError(f"`{field}` is a number, and `{test.value}` is not.")
