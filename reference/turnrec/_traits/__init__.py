"""The terms in which a format describes itself to the import kit and the renderer.

They are plain data and small functions, so that listing the formats loads neither of those.
"""
