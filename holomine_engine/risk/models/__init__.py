"""The risk models, from the simplest to the most complex."""

from .base import Model
from .combined import Combined
from .learned_kernel import LearnedKernel
from .logistic import Logistic
from .neural import Reland, TabNet
from .rules import DistanceRule, KernelRule
from .trees import Trees

KINDS: dict[str, type[Model]] = {
    kind.key: kind for kind in (DistanceRule, KernelRule, LearnedKernel, Logistic, Trees, Combined, Reland, TabNet)
}
