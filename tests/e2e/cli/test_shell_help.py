"""The man page and the bash completion keep up with the commands' own help."""

import re

import pytest

from harness.paths import ROOT
from harness.product import execute

COMPLETE = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _cudaledger; echo "${COMPREPLY[*]}" """


@pytest.fixture(scope="module")
def flags(product):
    """Give the long flags of each command."""
    commands = re.findall(r"^  ([a-z]+)  ", product.cli("--help").stdout, re.M)
    assert "run" in commands
    pattern = r"^ {1,6}(?:-\w, *)?(--[a-z-]+)"
    return {name: set(re.findall(pattern, product.cli(name, "--help").stdout, re.M)) for name in commands}


@pytest.fixture
def complete(product):
    def words(*typed):
        command = ["bash", "-c", COMPLETE, ROOT / "analyzer/cli/completion.bash", product.tool, *typed]
        return set(execute(command, product.environment()).stdout.split())

    return words


def test_man_page_has_every_command_and_flag_and_no_other(flags):
    page = (ROOT / "docs/cudaledger.1").read_text().replace(r"\-", "-")
    assert set(re.findall(r"^\.SY cudaledger\\ (\w+)", page, re.M)) == flags.keys()
    assert set(re.findall(r"--[a-z][a-z-]+", page)) == set().union(*flags.values(), ["--version"])


def test_completes_commands_and_flags(complete, flags):
    assert complete("") == {*flags, "--help", "--version"}
    assert complete("do") == {"doctor"}
    for command, wanted in flags.items():
        assert complete(command, "--") == wanted


def test_completes_values(complete):
    assert complete("report", "--format", "j") == {"json", "junit"}
    assert complete("diff", "--format", "=") == complete("diff", "--format", "") == {"text", "json"}
    assert complete("report", "--format", "=", "h") == {"html"}
    assert complete("report", "") == set()


def test_leaves_the_traced_commands_flags_alone(complete):
    assert "bash" in complete("run", "--", "bas")
    assert complete("run", "--", "app", "--") == set()
