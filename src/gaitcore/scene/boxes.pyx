"""Rectangles in an image. The tracker compares hundreds a frame, which is why they are compiled."""

cimport cython
from libc.math cimport sqrt


@cython.final
@cython.freelist(32)
cdef class Box:
    """In pixels; `right` and `bottom` are one past the last. Iterating gives the four edges."""

    cdef readonly double left, top, right, bottom, width, height, area

    def __cinit__(self, double left, double top, double right, double bottom):
        self.left, self.top, self.right, self.bottom = left, top, right, bottom
        self.width, self.height = right - left, bottom - top
        self.area = self.width * self.height

    def __iter__(self):
        return iter(self.edges)

    def __repr__(self):
        return f"Box{tuple(self)}"

    @staticmethod
    def around(double x, double y, double width, double height):
        return Box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @property
    def edges(self):
        return self.left, self.top, self.right, self.bottom

    @property
    def centre(self):
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def joined(self, Box other not None):
        """The least box that holds both."""
        left, top = min(self.left, other.left), min(self.top, other.top)
        return Box(left, top, max(self.right, other.right), max(self.bottom, other.bottom))

    def shared(self, Box other not None):
        """The area that both cover."""
        return shared(self, other)

    def overlap(self, Box other not None):
        """The share of the smaller box that the other covers."""
        cdef double area = shared(self, other)
        return area / min(self.area, other.area) if area else 0.0

    def iou(self, Box other not None):
        """Intersection over union."""
        cdef double area = shared(self, other)
        return area / (self.area + other.area - area) if area else 0.0

    def distance(self, Box other not None):
        """How far apart two people's boxes are in place and in size, as a share of the taller one's height."""
        cdef double across = (self.left + self.right - other.left - other.right) / 2
        cdef double down = (self.top + self.bottom - other.top - other.bottom) / 2
        cdef double growth = (self.height - other.height) / 2
        return sqrt(across * across + down * down + growth * growth) / max(self.height, other.height, 1.0)

    def at_edge(self, shape):
        """Whether it touches the border of an image of (height, width)."""
        return min(self.left, self.top) < 1 or self.right > shape[1] - 1 or self.bottom > shape[0] - 1


cdef double shared(Box one, Box other) noexcept:
    cdef double width = min(one.right, other.right) - max(one.left, other.left)
    cdef double height = min(one.bottom, other.bottom) - max(one.top, other.top)
    return max(width, 0.0) * max(height, 0.0)
