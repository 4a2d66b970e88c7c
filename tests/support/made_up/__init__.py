"""Formats that do not exist, each written as a folder of `_formats` would be."""
