"""The brief: a plan for a donor or a mayor, as a web page and as a PDF."""
