"""Clips with a collectiveness level, as tables with the columns ``clip, scene, level, input``.

The level is 0 (low), 1 (medium) or 2 (high).
"""
