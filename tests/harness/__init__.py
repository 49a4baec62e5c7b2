"""Helpers that run programs under cudaledger and judge its reports."""
