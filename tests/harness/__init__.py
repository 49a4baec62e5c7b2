"""Helpers that run programs under cudaledger and check its reports."""
