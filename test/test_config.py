import pytest

from clutter_perception import ClutterError, Config


def test_settings_change_by_dotted_name():
    config = Config().updated({"depth.min": 20, "depth.max": 30.0, "threads": 1})
    assert (config.depth.min, config.depth.max, config.threads, config.crf) == (20, 30, 1, Config().crf)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"depth.mim": 1.0}, "no setting depth.mim"),
        ({"depth.min": 50.0}, "below depth.max"),
        ({"crf.gap": float("nan")}, "between"),
        ({"crf.inference": "magic"}, "one of"),
        ({"threads": 1.5}, "type int"),
    ],
)
def test_a_bad_value_is_refused_with_the_reason(change, reason):
    with pytest.raises(ClutterError, match=reason):
        Config().updated(change)
