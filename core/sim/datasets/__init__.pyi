from .pegs import peg_pictures as peg_pictures
from .sockets import socket_pictures as socket_pictures
