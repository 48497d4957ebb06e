import runpy
from pathlib import Path

import pytest

from fod_ros import InputError


@pytest.fixture
def configure(cell, tmp_path):
    def from_text(text, *assignments, encoding="utf-8"):
        path = tmp_path / "cell.yaml"
        path.write_bytes(text.encode(encoding))
        return cell.configure(str(path), assignments)

    return from_text


def test_a_file_changes_only_its_own_keys_and_set_has_the_last_word(configure):
    config = configure("platform:\n  max_speed: 0.1\n  acceleration: 2e-1\npicker:\n", "platform.max_speed=0.05")
    assert config.platform.model_dump() == {"max_speed": 0.05, "acceleration": 0.2, "row_length": 4.2}


def test_paths_are_taken_from_the_files_own_folder(configure, tmp_path):
    config = configure("# 棉花\r\ndetector: {model: models/mine.onnx}\r\n", encoding="utf-8-sig")
    assert config.detector.model == str(tmp_path / "models" / "mine.onnx")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("platform: {max_sped: 1}", "unknown key 'platform.max_sped'. Did you mean 'max_speed'"),
        ("arm: {keep_out: [{low: [0, 0, 0], hihg: [1, 1, 1]}]}", "Did you mean 'high'"),
        ("platform: {max_speed: -1}", "greater than or equal to 0"),
        ("platform: {max_speed: .nan}", "max_speed"),
        ("platform:\n  max_speed: 0,1", "'0,1'"),
        ("platform:\n  row_length: yes", "row_length"),
        ("arm:\n  tip: a\narm:\n  tip: b", "line 3: 'arm' is given twice"),
        ("arm:\n\ttip: a", "line 2"),
        ("camera: {mount: {rpy: [-90, 0, 0]}}", "degrees"),
        ("picker: {workspace: {low: [9, 0, 0]}}", "below"),
        ("arm: {keep_out: [{low: [300, 300, 300], high: [500, 500, 500]}]}", "millimetres"),
        ("arm: {max_following_error: 10}", "radians"),
        ("picker: {min_size: 0.2}", "below max_size"),
        ("just words", "key: value"),
        ("a: " + "[" * 200 + "]" * 200, "levels"),
        ("a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30)), "values"),
    ],
)
def test_a_mistake_is_named(configure, text, message):
    with pytest.raises(InputError, match=message):
        configure(text)


def test_a_padded_number_is_decimal(configure):
    assert configure("platform:\n  row_length: 010").platform.row_length == 10


def test_another_encoding_is_named(configure):
    with pytest.raises(InputError, match="UTF-8"):
        configure("platform: {max_speed: 0.1}", encoding="utf-16")


def test_the_reference_page_is_current():
    docs = Path(__file__).parents[2] / "docs"
    assert runpy.run_path(str(docs / "make_reference.py"))["page"]() == (docs / "configuration.md").read_text()
