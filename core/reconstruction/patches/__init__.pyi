from .sparse_points import aim_of as aim_of
from .sparse_points import directions_from as directions_from
from .surface import outline_of as outline_of
