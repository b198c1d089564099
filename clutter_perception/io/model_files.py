"""Writing a model so that an interrupted run keeps the earlier one."""

import io
from pathlib import Path

from ..model.model import Model
from ..model.store import write_model
from .files import write_bytes


def save_model(model: Model, path: Path | str) -> None:
    buffer = io.BytesIO()
    write_model(model, buffer)
    write_bytes(path, buffer.getvalue(), durable=True)
