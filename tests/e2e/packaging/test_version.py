"""The three files that state the version agree."""

import pytest

from harness.paths import ROOT


@pytest.mark.parametrize("file", ["pyproject.toml", "python/pyproject.toml"])
def test_python_has_the_analyzers_version(file, product):
    version = product.cli("--version").stdout.split()[-1]
    assert f'\nversion = "{version}"\n' in (ROOT / file).read_text()
