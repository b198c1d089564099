import re
from pathlib import Path

import numpy as np


def test_the_python_example_plans_a_pick_on_one_of_the_tote_s_objects(capsys):
    page = (Path(__file__).parents[2] / "docs" / "grasping.md").read_text()
    names = {}
    exec(re.search(r"## In Python\n+```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert any(cuboid.holds(np.array(names["best"].position)) for cuboid in names["frame"].cuboids)
    assert names["approach"][2] < -0.7 and "and close" in capsys.readouterr().out
