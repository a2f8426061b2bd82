"""From an analyst's layers to a validated, explained risk map."""
