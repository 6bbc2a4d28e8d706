"""How tall people look in each part of the image, learnt from those who have passed."""

from gaitcore.scene.boxes import Box

ENOUGH = 20


class Perspective:
    """On level ground, a person's height in pixels is linear in the row of their feet."""

    def __init__(self) -> None:
        self._count = 0
        self._row = self._height = self._spread = self._covariance = 0.0

    def add(self, box: Box) -> None:
        self._count += 1
        offset = box.bottom - self._row
        self._row += offset / self._count
        self._height += (box.height - self._height) / self._count
        self._spread += offset * (box.bottom - self._row)
        self._covariance += offset * (box.height - self._height)

    def height_at(self, row: float) -> float | None:
        if self._count < ENOUGH:
            return None
        # The ridge keeps the slope flat while everyone has walked along one row.
        slope = max(self._covariance, 0) / (self._spread + self._count * (self._height / 20) ** 2)
        return max(self._height + slope * (row - self._row), self._height / 8)
