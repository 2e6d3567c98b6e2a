from .job import STEPS as STEPS
from .job import TrainedNetwork as TrainedNetwork
from .job import learn_landmarks as learn_landmarks
