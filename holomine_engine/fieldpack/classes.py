"""Telling a class of ordnance from a typing mistake."""

# The classes of the shipped detectors, and common kinds and types of ordnance.
KNOWN_CLASSES = (
    "AP mine", "AT mine", "AV mine", "submunition", "projectile", "object", "mine", "undecided", "IED", "UXO", "ERW",
    "AXO", "grenade", "mortar", "rocket", "missile", "bomb", "fuze", "booby trap", "sea mine",
    "PFM-1", "PFM-1S", "KSF-1", "PMN", "PMN-2", "PMN-3", "PMN-4", "PMD-6", "PMA-1", "PMA-2", "PMA-3", "PMR-2A",
    "POM-2", "POM-3", "POMZ-2", "POMZ-2M", "OZM-3", "OZM-4", "OZM-72", "PROM-1", "MON-50", "MON-90", "MON-100",
    "MON-200", "MRUD", "PPM-2", "Gyata-64", "Type 69", "Type 72", "M14", "M16", "M18A1", "VS-50", "TS-50",
    "Valmara 69", "R2M2",
    "TM-46", "TM-57", "TM-62", "TM-62M", "TM-62P", "TM-62P3", "TM-72", "TM-83", "TM-89", "PTM-1", "PTM-3", "PTM-4",
    "PTKM-1R", "TMA-3", "TMA-4", "TMA-5", "TMM-1", "TMRP-6", "M15", "M19", "M21", "VS-1.6", "VS-2.2", "TC-6", "PRB M3",
    "9N210", "9N235", "3B30", "AO-2.5RT", "PTAB", "PTAB-1M", "ShOAB-0.5", "BLU-26", "BLU-63", "BLU-97", "M42", "M46",
    "M77", "M85", "VOG-17", "VOG-25", "RGD-5", "F-1",
)  # fmt: skip
