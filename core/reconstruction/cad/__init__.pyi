from .mesh_file import MESH_SUFFIXES as MESH_SUFFIXES
from .mesh_file import METRES_PER_UNIT as METRES_PER_UNIT
from .mesh_file import WITHOUT_UNIT as WITHOUT_UNIT
from .mesh_file import read_mesh as read_mesh
from .mesh_file import write_mesh as write_mesh
from .renders import rendered_views as rendered_views
from .surface import surface_of as surface_of
from .teaching import teach_from_mesh as teach_from_mesh
