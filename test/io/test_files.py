import os
from pathlib import Path

import pytest

from clutter_perception.errors import ClutterError
from clutter_perception.io import files


def test_an_interrupted_write_keeps_the_old_file_and_leaves_no_other(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    path = tmp_path / "model.npz"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        files.write_bytes(path, b"new", durable=True)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_a_link_is_replaced_and_not_written_through(tmp_path, link):
    original, other = tmp_path / "annotation", tmp_path / "result"
    original.write_bytes(b"kept")
    link(other, original)
    files.write_bytes(other, b"new")
    assert (original.read_bytes(), other.read_bytes()) == (b"kept", b"new")


def test_an_unusable_output_path_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ClutterError, match="is a folder"):
        files.check_writable(tmp_path)
    with pytest.raises(ClutterError, match=r"file/model\.npz"):
        files.check_writable(tmp_path / "file" / "model.npz")
    files.check_writable(tmp_path / "new" / "model.npz")
    assert not list((tmp_path / "new").iterdir())


def test_a_file_past_the_limit_is_refused(tmp_path):
    (tmp_path / "big").write_bytes(bytes(11))
    with pytest.raises(ClutterError, match="11 bytes, and the limit is 10"):
        files.read_bytes(tmp_path / "big", 10)
