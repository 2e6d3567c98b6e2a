from .coco import coco_json as coco_json
from .label_file import Exported as Exported
from .label_folder import LABEL_SUFFIXES as LABEL_SUFFIXES
from .label_folder import Found as Found
from .label_folder import FoundPhoto as FoundPhoto
from .label_folder import read_labelled as read_labelled
from .labelme import labelme_json as labelme_json
