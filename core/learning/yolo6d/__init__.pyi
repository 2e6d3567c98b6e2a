from .job import STEPS as STEPS
from .job import learn_detector as learn_detector
