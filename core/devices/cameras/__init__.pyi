from .playback import VIDEO_SUFFIXES as VIDEO_SUFFIXES
from .playback import FolderCamera as FolderCamera
from .playback import Playback as Playback
from .playback import VideoCamera as VideoCamera
