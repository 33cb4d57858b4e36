"""Permutation tests, intervals, corrections, missingness and fairness."""
