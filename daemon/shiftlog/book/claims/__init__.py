"""Governed claims: plans, assessments, reviews and acceptance."""
