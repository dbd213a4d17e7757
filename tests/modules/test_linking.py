import pytest
from click.testing import CliRunner

from lessy_tui.cli.main import main
from lessy_tui.modules.catalog import load_catalog
from lessy_tui.modules.pipeline import needs_input
from lessy_tui.modules.schemas import check_schema
from lessy_tui.modules.trust import module_approval
from lessy_tui.settings.config import Config

PLAN = """\
- name: Plan
  output:
    type: object
    properties: {size: {enum: [small, large]}, n: {type: integer}, parts: {type: array, items: {type: string}}}
"""


@pytest.fixture
def save(home):
    def save(name, text):
        (path := home / "modules" / name).parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return save


def test_extends_takes_the_bases_keys_but_not_its_place(save, home, tmp_path):
    save("z.yaml", "name: Base\nkey: f9\nsystem_prompt: Manual\nsources: notes.md\noptions: {top_k: 1, seed: 2}")
    (file := tmp_path / "flow.yaml").write_text("- {extends: base, name: A, options: {seed: 3}}\n- extends: Dealer")
    catalog = load_catalog([file])
    first, second = catalog.find("flow").steps
    assert (first.system_prompt, first.key, first.options) == ("Manual", None, {"top_k": 1, "seed": 3})
    assert first.sources == [str(home / "modules" / "notes.md")]
    assert (second.name, second.allowed_tools) == ("Dealer", ["deck_of_cards"])
    assert "notes.md" in module_approval(catalog.find("flow"), Config()).detail


def test_a_module_can_extend_the_one_that_it_replaces(save):
    save("dealer.yaml", "extends: Dealer\nmodel: mine")
    (dealer,) = load_catalog().find("Dealer").steps
    assert (dealer.model, dealer.allowed_tools) == ("mine", ["deck_of_cards"])


def test_saving_the_base_changes_what_extends_it(save):
    save("a.yaml", "name: A\nextends: B")
    save("b.yaml", "name: B\nquery: one")
    catalog = load_catalog()
    save("b.yaml", "name: B\nquery: another")
    assert catalog.reload().find("A").steps[0].query == "another"


def test_taking_a_tool_away_takes_it_out_of_steps(save):
    save("a.yaml", "- {name: A, allowed_tools: [x, y], steps: [x, y]}\n- {name: B, extends: A, allowed_tools: [y]}")
    assert load_catalog().find("B").steps[0].steps == ["y"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("- name: Researcher\n- name: B", "line 1: This `Researcher` has no manual or tools. To reuse"),
        ("- name: Researcher", "write `extends: Researcher`"),
        ("- {name: Researcher, query: Go}\n- name: B", "write `extends: Researcher`"),
        ("name: A\nextends: Reseacher", "line 2: There is no module `Reseacher`. Did you mean `Researcher`?"),
        ("name: A\nextends: broadside", "`broadside` is a pipeline"),
        ("- {name: A, extends: B}\n- {name: B, extends: A}", "goes in a circle: A → B → A"),
        ("name: A\nquery: Do {inptu}", "line 2: There is no placeholder or step `inptu`. Did you mean `input`?"),
        ("name: A\nsystem_prompt: Do {input}", "A manual takes only `{date}`"),
        ("name: A\nstop_if: A", "is for a step of a pipeline"),
        ("name: A\noutput: {type: text}", "line 2: `output.type` is not valid JSON Schema"),
        ("name: A\noutput: {ok: boolean}", "`output` needs a `type`"),
        ("name: A\noutput: {items: {type: string, enum: [yes, no]}}", "value true does not fit its type"),
        ("name: A\noutput: {properties: {title: {}}, required: [titel]}", "Did you mean `title`?"),
        ("name: A\nfor_each: 21", "line 2: `for_each` should be a whole number up to 20"),
        ("name: A\ndelegates: [Nobody]", "line 2: There is no module `Nobody`"),
        ("name: A\nsteps: delegate", "needs `delegates`"),
        ("name: A\nnew_items_from: news.rss", "is not a feed's URL"),
        ("- {name: A, delegates: B}\n- {name: B, memory: private}", "`B` is private"),
        ("- {name: A, query: '{B}'}\n- name: B", "`B` has not run yet"),
        ("- name: A\n- {name: B, query: '{A.x}'}", "`A` has no `output`"),
        ("- name: A\n- {name: B, query: '{item}'}", "of a `for_each` step"),
        (PLAN + "- {name: B, query: '{Plan.prts}'}", "line 5: `Plan` has no field `prts`. Did you mean `parts`?"),
        (PLAN + "- {name: B, for_each: Plan.n}", "`Plan.n` is not a list"),
        (PLAN + "- {name: B, for_each: Plan.parts, query: '{item.title}'}", "`item` has no field `title`"),
        (PLAN + "- {name: B, skip_if: Plna.n}", "There is no step `Plna`. Did you mean `Plan`?"),
        (PLAN + "- {name: B, skip_if: Plan.size == big}", "never `big`. It is one of: small, large."),
        (PLAN + "- {name: B, skip_if: Plan.size}", "is never empty"),
        (PLAN + "- {name: B, skip_if: Plan.n == 1 or Plan.n == 2}", "is not a condition"),
        (PLAN + "- {name: B, skip_if: 'len(Plan.parts) > 1'}", "is not a condition"),
        (PLAN + "- {name: B, skip_if: Plan.n > few}", "compares numbers"),
        (PLAN + "- name: B\n  send_back:\n    when: Plan.n\n    to: C", "line 8: There is no step `C`"),
        (PLAN + "- {name: B, follow_up: Nobody}", "There is no module `Nobody`"),
    ],
)
def test_check_names_the_line_and_the_cause(save, text, problem):
    result = CliRunner().invoke(main, ["modules", "check", str(save("flow.yaml", text))])
    assert (result.exit_code, result.stdout) == (1, "")
    assert problem in result.stderr


def test_a_lone_module_with_other_braces_still_runs(save):
    save("a.yaml", 'name: A\nquery: \'Explain f"{name}" and {"a": 1}\'')
    catalog = load_catalog()
    assert catalog.find("A").steps[0].query == 'Explain f"{name}" and {"a": 1}'
    assert "write `{{name}}`" in catalog.problems[0]


def test_the_bundled_schemas_are_valid():
    catalog = load_catalog()
    schemas = [step.output for entry in catalog.entries for step in entry.steps if step.output]
    for schema in schemas:
        check_schema(schema)
    assert catalog.problems == []


def test_a_module_keeps_its_key_when_others_come_and_go(save, tmp_path):
    def keys(*extra):
        return {entry.name: entry.key for entry in load_catalog(extra).entries if not entry.part_of}

    save("m.yaml", "name: M")
    before = keys()
    (passing := tmp_path / "p.yaml").write_text("name: Passing")
    assert before.items() < keys(passing).items()
    save("a.yaml", "name: A")
    save("m.yaml", "name: M\nqeury: broken for now")
    assert keys()["A"] not in (None, *before.values())
    save("m.yaml", "name: M")
    assert before.items() < keys().items()


def test_replacements_build_on_each_other_in_order(save, tmp_path):
    save("dealer.yaml", "extends: Dealer\nmodel: mine")
    (file := tmp_path / "top.yaml").write_text("extends: Dealer\nmax_steps: 3")
    (dealer,) = load_catalog([file]).find("Dealer").steps
    assert (dealer.max_steps, dealer.model, dealer.allowed_tools) == (3, "mine", ["deck_of_cards"])


def test_a_step_that_borrows_a_name_is_not_what_others_extend(save):
    save("flow.yaml", "- {extends: Dealer, query: Mine}\n- {name: B, extends: Dealer}")
    catalog = load_catalog()
    assert catalog.find("flow").steps[1].query == catalog.find("Dealer").steps[0].query != "Mine"


def test_a_steps_own_row_sends_no_query_that_needs_other_steps():
    catalog = load_catalog()
    assert all(needs_input(catalog.find(f"deep-research/{name}").steps[0]) for name in ("Checker", "Report"))
