"""This package releases on the forge: it finds the approvals, pushes the tags and reports refusals."""
