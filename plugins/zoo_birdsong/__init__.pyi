from .backbone import Birdsong as Birdsong
from .exemplars import warped_distances as warped_distances
from .i_vectors import IVectors as IVectors
from .module import Module as Module
from .words import stretch as stretch
from .words import trim as trim
