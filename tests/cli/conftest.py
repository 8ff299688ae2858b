import pytest

from hullwatch.cli import run


@pytest.fixture
def hullwatch(capsys, tmp_path, monkeypatch):
    """Run a command line in an empty folder; returns its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        with pytest.raises(SystemExit) as stop:
            run([str(argument) for argument in arguments])
        return stop.value.code or 0, *capsys.readouterr()

    return command
