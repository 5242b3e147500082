"""Judging a pass by the tests as they were before the work.

`record` keeps them, `changes` says what the work did to them, and `second_run` runs the check again with
them put back, in a `scratch_copy` of the project.
"""
