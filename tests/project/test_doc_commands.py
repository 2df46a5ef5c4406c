"""The docs' commands and requests run as a user runs them: by the installed command, anew."""

import json
import re
import shutil

import pytest
import yaml
from project.command import shell
from support import ROOT, data, lacking

import rparity as rp

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
COMMAND_IN_A_SENTENCE = re.compile(r"`(rparity run examples/[^`]+)`")
TYPED, REQUEST = ("console", "sh"), "yaml"
OTHER_LANGUAGES = {
    "output": "test_docs.py compares it with what its example prints",
    "python": "test_docs.py runs it",
    "json": "a test below opens it",
    "py": "an excerpt of the source, for developers",
    "r": "an excerpt of the source, for developers",
    "csv": "the layout of a file",
    "text": "printed output",
}
NOT_RUN = {
    "pip install": "it needs the network, and would change this environment",
    "docker ": "it needs a Docker daemon; tools/check_image.sh runs the image",
    "make benchmark": "it takes half an hour",
    "make follow-ups": "it takes an hour",
    ".venv/bin/python benchmarks/": "it takes minutes",
}
# What a request takes for granted, where a page shows only part of one.
REST_OF_A_REQUEST = {
    "version": "1",
    "data": "{dataset: 'mice::nhanes'}",
    "steps": "{model: {call: lm, formula: spend_after ~ age + branch}}",
}
ADAPTER = """#!/bin/sh
mkdir "$2" && python -c "
import rparity as rp
rp.read_reference('$1/lm-plain/reference.json').tables['answer'].to_csv('$2/lm-plain.csv')"
"""


def cars(**names):
    return data("mtcars")[list(names)].rename(columns=names)


def write_survey(path):
    survey = cars(mpg="spend", hp="age").astype(object)
    survey.iloc[0, 1], survey.iloc[1, 0] = 999, "n/a"
    survey.to_excel(path, sheet_name="2024", index=False)


def write_adapter(path):
    path.write_text(ADAPTER)
    path.chmod(0o755)


# The reader's own files, made where an example names them.
USERS_FILES = {
    "my_data.xlsx": lambda to: cars(mpg="y", wt="x", am="group").to_excel(to, index=False),
    "survey.xlsx": write_survey,
    "cafe.csv": lambda to: rp.datasets.load("cafe", raw=True).to_csv(to, index=False),
    "model.yaml": lambda to: to.write_text(
        "version: 1\ndata: {dataset: 'datasets::cars'}\nsteps: {fit: {call: lm, formula: dist ~ 1}}"
    ),
    "candidate.csv": lambda to: to.write_text("term,estimate\n(Intercept),42.98\n"),
    "my-adapter": write_adapter,
}


def blocks(page, *languages):
    found = BLOCK.findall(page.read_text("utf-8"))
    return [text for language, text in found if language in languages]


def commands(page):
    """Under a prompt, the lines without one are what is printed."""
    lines = COMMAND_IN_A_SENTENCE.findall(page.read_text("utf-8"))
    for block in blocks(page, *TYPED):
        typed = block.replace("\\\n", "").splitlines()
        lines += [line[2:] for line in typed if line.startswith("$ ")] or filter(None, typed)
    return [line for line in lines if not line.startswith(tuple(NOT_RUN))]


def requests(page):
    """A block that begins indented holds more steps for the one before it."""
    whole = []
    for block in blocks(page, REQUEST):
        if block.startswith(" "):
            whole[-1] += block
        else:
            absent = REST_OF_A_REQUEST.keys() - yaml.safe_load(block).keys()
            whole.append("".join(f"{key}: {REST_OF_A_REQUEST[key]}\n" for key in absent) + block)
    return whole


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def provide(folder, text):
    shutil.copytree(ROOT / "examples", folder / "examples")
    try:
        for name in ("cafe", "managers"):
            if name in text:
                rp.datasets.load(name)
    except rp.SetupError as error:
        lacking(str(error))
    for name, make in USERS_FILES.items():
        if name in text:
            make(folder / name)


def test_no_block_escapes():
    languages = {found[0] for page in PAGES for found in BLOCK.findall(page.read_text("utf-8"))}
    assert languages <= {*TYPED, REQUEST, *OTHER_LANGUAGES}
    typed = "".join(block for page in PAGES for block in blocks(page, *TYPED))
    assert [start for start in NOT_RUN if start not in typed] == []


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=name_of)
def test_commands_run(page, tmp_path):
    provide(tmp_path, "\n".join(commands(page)))
    for line in commands(page):
        shell(line, tmp_path)
        for promised in re.findall(r"--(?:out|report|json) (\S+)", line):
            assert (tmp_path / promised).exists()


@pytest.mark.parametrize("page", list(filter(requests, PAGES)), ids=name_of)
def test_requests_run(page, tmp_path):
    provide(tmp_path, "".join(requests(page)))
    for request in requests(page):
        (tmp_path / "request.yaml").write_text(request, "utf-8")
        shell("rparity run request.yaml --out out", tmp_path)
        for step in yaml.safe_load(request)["steps"]:
            assert list((tmp_path / "out").glob(f"{step}.*")), step


def test_the_reference_that_is_shown_opens(tmp_path):
    ((shown,),) = filter(None, (blocks(page, "json") for page in PAGES))
    (tmp_path / "shown.json").write_text(shown)
    assert list(rp.read_reference(tmp_path / "shown.json").steps) == list(
        json.loads(shown)["steps"]
    )
