from .clicks_file import read_clicks as read_clicks
from .prompts import Candidates as Candidates
from .prompts import Prompt as Prompt
from .prompts import Segmenter as Segmenter
