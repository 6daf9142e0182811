"""Positions in an image, as fractions of its width and height, and intervals of time."""

from typing import NamedTuple

type Point = tuple[float, float]  # x, y
type LineSegment = tuple[Point, Point]
type TimeInterval = tuple[float, float]  # start and end, in seconds


class BoundingBox(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    def map_point(self, x: float, y: float) -> Point:
        """Convert a point from fractions of this box to fractions of the image."""
        return self.x + x * self.width, self.y + y * self.height

    def map_box(self, inner: BoundingBox) -> BoundingBox:
        """Convert `inner` from fractions of this box to fractions of the image."""
        x, y = self.map_point(inner.x, inner.y)
        return BoundingBox(x, y, inner.width * self.width, inner.height * self.height)

    def contains(self, x: float, y: float) -> bool:
        return 0 <= x - self.x <= self.width and 0 <= y - self.y <= self.height

    def invert(self) -> BoundingBox:
        """Return the whole image, in fractions of this box."""
        return BoundingBox(
            -self.x / self.width, -self.y / self.height, 1 / self.width, 1 / self.height
        )


FULL_FRAME = BoundingBox(0, 0, 1, 1)
