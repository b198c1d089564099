import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run_examples(page):
    """Run a page's Python blocks one after another, and return the names that they define."""
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
        exec(block, names)
    return names


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_the_examples_find_objects_and_a_grasp_on_one(page):
    names = run_examples(page)
    assert names["grasp"].object_id in [cuboid.id for cuboid in names["scene"].cuboids if cuboid.kind == "object"]
