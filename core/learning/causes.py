"""Why a network could not be trained."""

from core.errors import Cause


class TrainingCause(Cause):
    NOT_INSTALLED = 580, "The libraries for training are not installed"
    TRAINING_FAILED = 581, "The training process failed or ran out of memory"
