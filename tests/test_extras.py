"""What a command says when its extra is not installed."""

import shlex
import sys

import pytest

import sixpose
from sixpose.errors import SixposeError, needs_extra


@pytest.mark.parametrize(
    ("extra", "some", "not_named"), [("train", ["torch", "timm"], "jinja2"), ("study", ["torch", "jinja2"], "cascadio")]
)
def test_the_line_to_install_needs_no_clone_and_no_index_with_sixpose(extra, some, not_named):
    with pytest.raises(SixposeError, match=rf"needs absent, .*\[{extra}\]") as caught, needs_extra(extra):
        raise ModuleNotFoundError(name="absent")
    words = shlex.split(str(caught.value).partition("run: pip install ")[2])
    assert all(any(word.startswith(name) for word in words) for name in some)
    assert not any(word.startswith(("sixpose", ".", not_named)) for word in words)


def test_the_demo_names_its_extra_before_it_draws(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sixpose.study.grid", None)
    with pytest.raises(SixposeError, match=r"sixpose\[study\]"):
        sixpose.demo(out=tmp_path)
    assert not list(tmp_path.iterdir())
