"""The types in which a format describes itself to `_import` and `_render`.

They are plain data and small functions, so that listing the formats loads neither package.
"""
