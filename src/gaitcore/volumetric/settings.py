"""What a user may tune about a rig."""

from dataclasses import dataclass

from gaitcore.base.errors import ArrayError

VOXEL_SIZES_M = (0.005, 0.05)  # finer than any mask's outline; coarser than a shin


@dataclass(frozen=True)
class RigSettings:
    """How hulls are carved. Templates have one grid whatever these are, so models and galleries still fit.

    Parameters
    ----------
    voxel_size_m : float
        From 0.005 to 0.05.
    area_m : (x from, x to, y from, y to), optional
        The floor that is carved. By default, what the cameras see in common.
    height_m : float
        How high above the floor is carved.
    tolerance : int
        How many cameras may see a voxel off their mask. 1 bridges holes in masks.
    min_views : int, optional
        How many must see it on their mask. By default 4, or three in four if that is more.

    Raises
    ------
    ArrayError
        If a value is out of range.

    Examples
    --------
    >>> RigSettings(tolerance=1).views_needed(cameras=8)
    6
    """

    voxel_size_m: float = 0.02
    area_m: tuple[float, float, float, float] | None = None
    height_m: float = 2.2
    tolerance: int = 0
    min_views: int | None = None

    def __post_init__(self) -> None:
        low, high = VOXEL_SIZES_M
        if not low <= self.voxel_size_m <= high:
            raise ArrayError(f"the voxel size is {self.voxel_size_m} m; it must be from {low} to {high}")
        if not 1 <= self.height_m <= 10:
            raise ArrayError(f"the height is {self.height_m} m; it must be from 1 to 10")
        area = self.area_m
        if area is not None and not (
            len(area) == 4 and -1e4 < area[0] < area[1] < 1e4 and -1e4 < area[2] < area[3] < 1e4
        ):
            raise ArrayError(f"the area is {area}; it must be (x from, x to, y from, y to) in metres")

    def views_needed(self, cameras: int) -> int:
        """How many of a rig's `cameras` must see a voxel on their mask."""
        if not 0 <= self.tolerance <= cameras - 2:
            raise ArrayError(f"the tolerance is {self.tolerance}; {cameras} cameras allow 0 to {cameras - 2}")
        if self.min_views is None:
            return min(max(4, -(-3 * cameras // 4)), cameras - self.tolerance)
        if not 2 <= self.min_views <= cameras:
            raise ArrayError(f"min_views is {self.min_views}; {cameras} cameras allow 2 to {cameras}")
        return self.min_views
