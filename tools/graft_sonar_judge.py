"""Give a sonar model a new judge, whose trunk is the network of a model file of format 2.

python tools/graft_sonar_judge.py MODEL DONOR OUT
"""

import sys
from dataclasses import replace
from pathlib import Path

from holomine_engine.detection.training import model_file, network
from holomine_engine.sonar.sensor import SONAR


def main(model: Path, donor: Path, out: Path) -> None:
    recipe = SONAR.recipe()
    classes = SONAR.detector(model).card.classes
    own, given = (network.from_file(recipe, path, classes) for path in (model, donor))
    judge = recipe.judge(len(classes), pretrained=False)
    stages = given.scout.model[0]
    judge.fine.load_state_dict(stages.fine.state_dict())
    judge.coarse.load_state_dict(stages.coarse[0].state_dict())
    # The card must list all that either network was trained on.
    card = replace(own.card, training=[*given.card.training, *own.card.training], exemplars=None)
    out.write_bytes(model_file.pack(own.scout, judge, card))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
