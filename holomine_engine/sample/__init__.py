"""The sample project: made-up inputs for every job, and what the jobs make of them."""
