from .training import train_matcher as train_matcher
