import numpy as np
import pytest

from gaitcore import GaitError
from gaitcore.io.mot import format_boxes, read_boxes


def read(tmp_path, text):
    (tmp_path / "det.txt").write_bytes(text.encode())
    return read_boxes(tmp_path / "det.txt")


def test_boxes_come_back_as_written(tmp_path):
    lines = list(format_boxes({7: (np.array([0, 1]), np.array([[10, 20, 40, 100], [12, 20, 42, 100]]))}))
    assert lines[0] == "1,7,11.00,21.00,30.00,80.00,1,-1,-1,-1\n"
    assert read(tmp_path, "".join(lines)) == {0: [[10, 20, 30, 80]], 1: [[12, 20, 30, 80]]}


@pytest.mark.parametrize(
    "text",
    [
        "3,-1,11,21,30,80",
        "\ufeffframe,id,left,top,width,height\r\n3, -1, 11, 21, 30, 80, 0.9\r\n\r\n",
        "3.0 -1 1.1e1 21 30 80 0.9 -1 -1 -1",
        "3;-1;11;21;30;80",
        "3,1,11,21,30,80,1,1,1\n3,2,5,5,9,9,0,1,1\n3,3,5,5,9,9,1,3,1",  # ground truth: ignored, and a car
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    assert read(tmp_path, text) == {2: [[10, 20, 30, 80]]}


@pytest.mark.parametrize(
    "line", ["1,2,3", "1,1,,1,5,5,1", "0,1,1,1,5,5", "1,1,nan,1,5,5", "1,1,1,1,-5,5", "1;1;1,5;1;5;5"]
)
def test_a_bad_line_is_named(tmp_path, line):
    with pytest.raises(GaitError, match=r"det\.txt: line 2"):
        read(tmp_path, f"1,1,1,1,5,5\n{line}\n")


def test_a_tracker_that_counts_classes_from_zero_gives_its_people(tmp_path):
    (tmp_path / "a.txt").write_text("1 1 11 21 5 9 0 0 -1\n1 2 31 21 5 9 0 1 -1\n2 1 12 21 5 9 0.8 0 -1\n")
    assert read_boxes(tmp_path / "a.txt") == {0: [[10, 20, 5, 9]], 1: [[11, 20, 5, 9]]}
