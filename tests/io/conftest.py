import pytest

from tablebayes.io.files import input as file_input
from tablebayes.io.streamed import StreamedSource


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def small_blocks(monkeypatch):
    """A few thousand rows are then a file of many blocks."""
    monkeypatch.setattr(file_input, "BLOCK", 8_000)
    monkeypatch.setattr(StreamedSource, "least_rows", 0)
