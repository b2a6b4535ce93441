"""Angles to scores: the von Mises mixtures, their files, and the queries that they answer."""
