"""Pictorial structures: trained parts, joined by a tree of springs."""
