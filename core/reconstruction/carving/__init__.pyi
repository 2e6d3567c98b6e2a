from .correction import Corrections as Corrections
from .correction import MaskClick as MaskClick
from .crops import PhotoCrop as PhotoCrop
from .crops import whole_of as whole_of
