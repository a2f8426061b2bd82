"""The Processing provider. Each algorithm is built from a job's declaration: layers in, one job, styled layers out."""
