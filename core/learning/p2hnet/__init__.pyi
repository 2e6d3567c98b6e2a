from .job import USUAL_BUDGET as USUAL_BUDGET
from .job import Budget as Budget
from .job import learn_landmarks as learn_landmarks
