"""The share of cuts from other sonars that get a contact: of ships, of aircraft and of plain seabed.

python benchmarks/sonar_chips.py DATA/sonar-other/chips WORK [--model FILE]
"""

import argparse
from pathlib import Path

import holomine_engine as holomine


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chips", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    for folder in sorted(path for path in arguments.chips.iterdir() if path.is_dir()):
        out = arguments.work / f"{folder.name}.gpkg"
        out.unlink(missing_ok=True)
        holomine.detect_sonar(folder, model=arguments.model, out=out)
        survey = holomine.open_survey(out)
        found = {seen.source for contact in survey.contacts() for seen in contact.sightings}
        chips = {row.source for row in survey.coverage()}
        print(f"{folder.name}: {len(found)} of {len(chips)} have a contact ({len(found) / len(chips):.1%})")


if __name__ == "__main__":
    main()
