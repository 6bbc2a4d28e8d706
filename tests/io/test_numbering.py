import pytest

from gaitcore import GaitError
from gaitcore.io.numbering import number_frames


@pytest.mark.parametrize(
    ("names", "frames"),
    [
        (["frame2.png", "Frame3.PNG", "frame10.png", "frame11.jpg"], [2, 3, 10, 11]),
        (["001-nm-01-090-045.png", "001-nm-01-090-046.png", "001-nm-01-090-049.png"], [45, 46, 49]),
        (["  9.jpg", " 10.jpg", "100.jpg", "101.jpg", "102.jpg"], [9, 10, 100, 101, 102]),
        (["f 8 .png", "f 9 .png", "f10.png", "f11.png"], [8, 9, 10, 11]),
        (["9_cam2.png", "10_cam2.png", "11_cam2.png"], [9, 10, 11]),
        (["walk (1).png", "walk (3).png", "walk (5).png"], [1, 3, 5]),
        (["f7_x310.png", "f8_x305.png", "f10_x290.png"], [7, 8, 10]),
        ([f"{1657856543000000000 + ms * 10**6}.png" for ms in (0, 33, 67, 133)], [0, 1, 2, 4]),
        (["12-00-59.920.png", "12-00-59.960.png", "12-01-00.000.png", "12-01-00.040.png"], [0, 1, 2, 3]),
    ],
)
def test_names_give_order_and_frame_numbers(names, frames):
    ordered, numbers = number_frames([*names[::-1], "preview.png"], "walk")
    assert (ordered, numbers.tolist()) == (names, frames)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["1.png", "01.png", "2.png"], "same number"),
        (["a.png", "b.png"], "no image has a number"),
        ([f"{side}{i}.png" for side in ("left", "right") for i in range(5)], "two series"),
        ([f"{walk}-{i}.png" for walk in (1, 2) for i in range(5)], "start again at 2-0.png"),
        (["1.png", "2.png", "3.png", "20240101.png"], "jump from 3.png"),
    ],
)
def test_ambiguous_names_are_refused(names, cause):
    with pytest.raises(GaitError, match=cause):
        number_frames(names, "walk")


def test_decimal_seconds_are_put_in_order():
    names = [f"{round(0.04 * frame, 2)}.png" for frame in range(60)]
    assert number_frames(names[::-1], "walk")[0] == names
