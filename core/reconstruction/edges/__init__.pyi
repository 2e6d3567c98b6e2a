from .reflections import firm as firm
