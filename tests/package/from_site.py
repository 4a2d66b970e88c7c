"""With only the built site, served from loopback: download, install, and run the suite.

The commands are read off the served pages. They install from registries, so this file runs only
when it is named.
"""

import json
import re

import pytest

import turnrec
from package.newcomer import QUICK, Page
from support.outside import sh
from support.pages import ROOT, left_to, shows
from turnrec._conformance.cases import load_cases

TYPED = """\
import { type Entry, type Problem, read } from "turnrec";
import { write } from "turnrec/yaml";

const entries: Entry[] = [{ type: "header", turnrec: "1.0", id: "r" }];
export const text: string | null = (await write(entries, { chain: true })).text;
const { record, problems } = await read("");
export const found: Problem[] = problems;
export const tip: string | null | undefined = record?.context({ at: "r" }).tip;
// @ts-expect-error: the types are not all `any`.
record?.context({ at: 1 });
// @ts-expect-error: nor are those of the YAML entry point.
await write(entries, { chain: "yes" });
"""


@pytest.fixture(scope="module")
def downloads(home, newcomers_folder):
    """The Downloads page, once every file that it lists is saved."""
    page = Page(f"{home}downloads/")
    page.save(newcomers_folder, "SHA256SUMS", *(n for n in page.links if n.startswith("turnrec-")))
    return page


@pytest.fixture(scope="module")
def type_in(newcomers_folder):
    return lambda command: sh(command, newcomers_folder, newcomers_folder / ".venv", **QUICK).stdout


@pytest.fixture(scope="module")
def library(downloads, type_in):
    type_in("npm init --yes\n" + downloads.block("npm install"))


def test_each_block_that_is_left_to_this_file_has_its_test():
    left = [
        *left_to(__file__, "spec/index.md"),
        *left_to(__file__, "spec/install.md"),
        *left_to(__file__, "spec/downloads/index.md"),
    ]
    starts = ["python3", "python3", "tar", "sha256sum", "npm", "import", "tar"]
    assert [block.text.split()[0] for block in left] == starts
    assert left[0].text == left[1].text  # Install repeats the front page's steps.


def test_the_front_page_leads_to_a_first_command(home, type_in):
    front = Page(home)
    assert shows(front.block("FIDELITY"), type_in(front.block("turnrec context")), "")


def test_the_examples_let_the_guides_be_followed(home, downloads, type_in):
    page = Page(Page(home).links["Install"])
    printed = type_in(page.block("tar ") + page.block("turnrec context"))
    assert shows(page.block("9 items"), printed, "")


def test_every_download_has_its_version_and_digest(downloads, type_in, site):
    checked = re.findall(r"(?m)^turnrec\D*-\d+\.\d+\S*: OK$", type_in(downloads.block("sha256sum")))
    assert len(checked) == 6
    listed = (site / "downloads" / "index.html").read_text("utf-8")
    assert all(digest in listed for digest in type_in("sha256sum turnrec-*.*[lz]").split()[::2])


def test_the_javascript_library_runs(library, downloads, type_in, newcomers_folder):
    (newcomers_folder / "first.mjs").write_text(downloads.block("import {"))
    assert type_in("node first.mjs") == "[ 't1', 'c1', 't3' ]\n"


def test_the_javascript_library_has_types(library, type_in, newcomers_folder):
    (newcomers_folder / "typed.mts").write_text(TYPED)
    tsc = ROOT / "reference" / "javascript" / "node_modules" / ".bin" / "tsc"
    flags = "--strict --noEmit --skipDefaultLibCheck --module nodenext --lib es2023"
    assert type_in(f"'{tsc}' {flags} typed.mts") == ""


def test_the_typescript_guide_can_be_followed(home, newcomers_folder, tmp_path):
    page = Page(f"{home}guides/write-records/")
    downloads = Page(page.links["Downloads"])
    (tarball,) = (name for name in downloads.links if name.endswith(".tgz"))
    downloads.save(tmp_path, tarball)
    for block in left_to(__file__, "spec/guides/write-records.md"):
        served = page.block(block.text.replace("turnrec-VERSION.tgz", tarball))
        if block.is_file:
            (tmp_path / block.title).write_text(served)
            continue
        printed = sh(served, tmp_path, newcomers_folder / ".venv", **QUICK).stdout
        assert block.output is None or shows(block.output, printed, ""), printed
    assert turnrec.read(tmp_path / "chat.turnrec.jsonl")[-1]["method"] == "summary"


def test_json_lines_needs_no_other_package(downloads, newcomers_folder, tmp_path):
    sh(f"npm init --yes && npm install '{newcomers_folder}'/turnrec-*.tgz", tmp_path, **QUICK)
    package = tmp_path / "node_modules" / "turnrec"
    assert list(package.parent.glob("[!.]*")) == [package]
    assert (package / "LICENSE").read_bytes() == (ROOT / "LICENSE").read_bytes()
    example, printed = re.findall(r"(?s)```\w+\n(.*?)```", (package / "README.md").read_text())
    (tmp_path / "example.mjs").write_text(example)
    assert sh("node example.mjs", tmp_path).stdout == printed
    described = json.loads(sh(f"node '{package}/adapter.js' describe", tmp_path).stdout)
    assert described["features"] == ["write"]


def test_the_suite_is_fetched_and_run(library, downloads, type_in):
    printed = type_in(downloads.block("turnrec conformance"))
    assert f" {len(load_cases())} passed, 0 failed, 0 crashed, 0 skipped" in printed.replace(
        f"{len(load_cases()):,}", str(len(load_cases()))
    )
