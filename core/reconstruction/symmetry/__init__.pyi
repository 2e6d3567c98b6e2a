from .of_model import proposal_for as proposal_for
from .proposal import Proposal as Proposal
from .proposal import confirmed as confirmed
from .proposal import propose_symmetry as propose_symmetry
