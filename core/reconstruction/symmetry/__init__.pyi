from .proposal import Proposal as Proposal
from .proposal import confirmed as confirmed
from .proposal import propose_symmetry as propose_symmetry
