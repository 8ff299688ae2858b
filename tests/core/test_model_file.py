import io
import json
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import hullwatch as hw
from hullwatch.core.model_file import FORMAT

RELEASED = sorted(Path(__file__).with_name("released").glob("*.hw"))


@pytest.fixture
def saved(tmp_path, pumps):
    hw.IsolationForest(n_estimators=5).fit(pumps(100)).save(tmp_path / "model.hw")
    return tmp_path / "model.hw"


def rewrite(path, change):
    """Let `change(manifest, members)` edit a model file."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(manifest, members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)


def forest_of(manifest):
    return dict(manifest["fitted"]["mapping"])["forest_"]


def replace_features(array):
    def change(manifest, members):
        name = f"{forest_of(manifest)['fields']['features']['array']}.npy"
        buffer = io.BytesIO()
        np.save(buffer, array(np.load(io.BytesIO(members[name]))))
        members[name] = buffer.getvalue()

    return change


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_files_of_earlier_releases_open_whole(path):
    rows = pl.read_csv(path.with_name("rows.csv"))
    expected = json.loads(path.with_name("expected.json").read_text())[path.stem]
    model = hw.load(path)
    np.testing.assert_allclose(model.anomaly_score(rows), expected["scores"], rtol=1e-5, atol=1e-8)
    np.testing.assert_allclose(model.threshold_, expected["threshold"])
    assert model.explain(rows)[-1].startswith("current is")


def test_every_detector_has_a_file_to_guard_its_format(detector):
    assert f"{detector.__name__}-{FORMAT}" in {path.stem for path in RELEASED}, (
        "run released/add.py"
    )


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.99])
def test_a_truncated_file_is_named_as_such(saved, share):
    content = saved.read_bytes()
    saved.write_bytes(content[: int(share * len(content))])
    with pytest.raises(hw.ModelFileError, match=r"model\.hw is truncated"):
        hw.load(saved)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(hw.ModelFileError, match=r"cannot open .*absent\.hw"):
        hw.load(tmp_path / "absent.hw")


def test_a_newer_format_asks_for_an_upgrade(saved):
    rewrite(saved, lambda manifest, _: manifest.update(format=99))
    with pytest.raises(hw.ModelFileError, match="upgrade hullwatch"):
        hw.load(saved)


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest, _: forest_of(manifest).update(part="Path"),
        lambda manifest, _: manifest.update(detector="os.system"),
        lambda manifest, _: manifest["fitted"]["mapping"].append(["fit", 1]),
        lambda manifest, _: manifest["fitted"]["mapping"].pop(0),
        replace_features(lambda features: features + 1000),
        replace_features(lambda features: features[:2]),
        replace_features(lambda features: features.astype(object)),
    ],
    ids=["type", "detector", "method", "lost state", "index", "shape", "pickle"],
)
def test_a_damaged_file_is_refused(saved, change):
    rewrite(saved, change)
    with pytest.raises(hw.ModelFileError, match="damaged"):
        hw.load(saved)


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    model, before = hw.load(saved), saved.read_bytes()

    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np.lib.format, "write_array", full_disk)
    with pytest.raises(hw.InputError, match="No space left"):
        model.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]
