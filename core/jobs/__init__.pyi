from .cycle import JobCycle as JobCycle
from .handshake import Handshake as Handshake
from .run import JobRun as JobRun
from .run import RunOptions as RunOptions
from .run import RunState as RunState
