from .measurement import abrupt as abrupt
from .measurement import channels_of as channels_of
from .measurement import lines_across as lines_across
from .measurement import measure as measure
from .orientation_map import NONE as NONE
from .orientation_map import ORIENTATIONS as ORIENTATIONS
from .orientation_map import orientation_map_of as orientation_map_of
