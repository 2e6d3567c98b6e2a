from .cell import AuboCell as AuboCell
from .scenario import AuboScenario as AuboScenario
from .scene import BOARD as BOARD
from .scene import RIG as RIG
from .teaching import clicked_rim as clicked_rim
from .teaching import teaching_photos as teaching_photos
