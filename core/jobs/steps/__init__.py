"""The kinds of step, one a line, in the order in which the window offers them."""

# isort: skip_file
from .locate import Locate as Locate
from .pick import Pick as Pick
from .measure import MeasureInHand as MeasureInHand
from .place import Place as Place
from .insert import Insert as Insert
from .move import Move as Move
from .grip import Grip as Grip
from .release import Release as Release
from .wait import Wait as Wait
from .signal import Signal as Signal
