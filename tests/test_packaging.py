import tomllib

from tests import ROOT


def test_every_package_is_installed():
    """They are listed by hand, since three of them lie outside copydesk/."""
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = set()
    for top in ("copydesk", "agents", "configs", "pipelines"):
        for marker in (ROOT / top).rglob("__init__.py"):
            parts = marker.parent.relative_to(ROOT).parts
            found.add(".".join(parts if top == "copydesk" else ("copydesk", *parts)))
    assert set(listed) == found
