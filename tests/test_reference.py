"""What the docs name exists, and the three reference pages leave nothing out."""

import ast
import dataclasses
import inspect
import re
from enum import Enum
from pkgutil import resolve_name

import pytest
from manual import PAGES, ROOT, examples, spans, tables, text_of, words_of
from typer.main import get_command

import reelmatch
from reelmatch.cli import app
from reelmatch.web.app import create_app
from reelmatch.web.folders import Folders
from reelmatch.web.guard import Access

every_page = pytest.mark.parametrize("page", PAGES)


def commands(command, words=()):
    """Each command and group by its words, from () for the program to ("eval", "run")."""
    found = {words: command}
    for name, inner in getattr(command, "commands", {}).items():
        found |= commands(inner, (*words, name))
    return found


COMMANDS = commands(get_command(app))
JOBS = {name for name, command in COMMANDS.items() if not hasattr(command, "commands")}


def options_of(command):
    """Each option's spellings. Hidden ones are left out."""
    options = (p for p in command.params if p.param_type_name == "option" and not p.hidden)
    return [{*option.opts, *option.secondary_opts} for option in options]


def command_in(words):
    return max((name for name in COMMANDS if tuple(words[: len(name)]) == name), key=len)


@every_page
def test_the_commands_and_options_that_a_page_names_exist(page):
    lines = [line for e in examples(page) if e.language == "sh" for line in e.lines]
    for words in map(words_of, lines):
        if words[:1] == ["reelmatch"]:  # parsing also checks the arguments and the values' types
            name = command_in(words[1:])
            assert name in JOBS, words
            COMMANDS[name].make_context(" ".join(name), words[1 + len(name) :])
    for span in spans(text_of(page)):
        words = span.removeprefix("reelmatch ").split()
        if name := command_in(words):
            meant = [COMMANDS[name]]
        elif span.startswith(("reelmatch ", "--")):
            assert not words[0].isalpha() or words[0].isupper(), span
            meant = COMMANDS.values()
        else:
            continue
        known = {"--help"}.union(*(option for each in meant for option in options_of(each)))
        assert {word for word in words if re.match(r"--\w", word)} <= known, span


@every_page
def test_the_scripts_and_modules_that_a_page_names_exist(page):
    files = [f"/{path.relative_to(ROOT).as_posix()}" for path in sources()]
    for name in re.findall(r"(?<![\w/])\w[\w/]*\.(?:py|sh)\b", text_of(page)):
        assert any(file.endswith(f"/{name}") for file in files), name


def sources():
    folders = (ROOT / name for name in ("src", "tests", "benchmarks"))
    return [ROOT / "run.py", *(path for folder in folders for path in folder.rglob("*.*"))]


@every_page
def test_no_example_escapes_the_tests_by_its_language(page):
    for example in examples(page):
        assert example.language in ("sh", "python", "text"), example.text
        if example.language == "python":
            ast.parse(example.text)


@every_page
def test_links_lead_to_pages_and_headings(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        path = PAGES[page].parent / (target or page)
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_the_cli_page_lists_every_command_with_its_options():
    rows = tables("cli.md", "Command")
    listed = {command_in(spans(row[0])[0].split()): set(spans(row[2])) for row in rows}
    assert listed.keys() == JOBS
    for name, shown in listed.items():
        own = [o for o in options_of(COMMANDS[name]) if not o & {"--library", "--format"}]
        assert all(spellings & shown for spellings in own), name
        assert len(shown) == len(own), name


def call_of(name, function):
    """Such as "undo(paths=, every=)". The page speaks of `listener` once for all."""
    parameters = inspect.signature(function).parameters.values()
    shown = (
        p.name + "=" * (p.default is not p.empty)
        for p in parameters
        if p.name not in ("self", "listener") and p.kind is not p.VAR_KEYWORD
    )
    return f"{name}({', '.join(shown)})"


def fields_of(record):
    if issubclass(record, Enum):
        return list(record.__members__)
    properties = (name for name, value in vars(record).items() if isinstance(value, property))
    return [*(field.name for field in dataclasses.fields(record)), *properties]


def first_column(page, heading):
    return {name for row in tables(page, heading) for name in spans(row[0])}


def test_the_python_page_lists_every_name_with_its_parameters_or_fields():
    public = {name: getattr(reelmatch, name) for name in reelmatch.__all__}
    functions = {name: value for name, value in public.items() if inspect.isfunction(value)}
    assert first_column("python.md", "Call") == {call_of(*item) for item in functions.items()}

    methods = inspect.getmembers(reelmatch.Library, inspect.isfunction)
    calls = {call_of(name, method) for name, method in methods if not name.startswith("_")}
    assert first_column("python.md", "Method") == calls

    records = {spans(row[0])[0]: spans(row[1]) for row in tables("python.md", "Record")}
    assert records == {name: fields_of(public[name]) for name in records}
    errors = first_column("python.md", "Exception")
    assert public.keys() == {*functions, *records, *errors, "Library", "BinaryMethod"}


def test_the_binary_papers_page_lists_every_parameter_with_its_default():
    rows = tables("binary-paper.md", "Field")
    listed = {name: ast.literal_eval(row[1].strip(" `")) for row in rows for name in spans(row[0])}
    fields = dataclasses.fields(reelmatch.BinaryMethod)
    assert listed == {field.name: field.default for field in fields if field.repr}


def test_the_http_page_lists_every_route_with_its_options(tmp_path):
    with reelmatch.Library(tmp_path) as library:
        described = create_app(library, Folders([]), Access("token", True, 1, None)).openapi()
    routes = {}
    for path, operations in described["paths"].items():
        for verb, operation in operations.items():
            names = {p["name"] for p in operation.get("parameters", []) if p["in"] == "query"}
            for body in re.findall(r"schemas/(\w+)", str(operation.get("requestBody"))):
                names |= described["components"]["schemas"][body]["properties"].keys()
            routes[f"{verb.upper()} {path.replace('{id}', 'ID')}"] = names
    rows = tables("http-api.md", "Route")
    assert {spans(row[0])[0]: set(spans(row[1])) for row in rows} == routes


@pytest.mark.parametrize(
    ("page", "sections"),
    [
        ("binary-paper.md", "3 3.1 3.1.1 3.1.2 3.1.3 3.2 3.3 4.1 4.2"),
        ("shot-paper.md", "2 2.1 2.2 2.3 2.3.1 2.3.2 3 3.1 3.2"),
    ],
)
def test_each_section_of_a_paper_leads_to_code(page, sections):
    rows = tables(page, "Section")
    assert {number.strip() for row in rows for number in row[0].split(",")} == {*sections.split()}
    for _, _, module, functions in rows:
        (name,) = spans(module)
        assert spans(functions)
        for function in spans(functions):
            assert callable(resolve_name(f"reelmatch.{name}:{function}"))
