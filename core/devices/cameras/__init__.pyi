from .playback import Playback as Playback
