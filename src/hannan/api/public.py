"""The public names, all of which `hannan` exports."""

from hannan.api.allocate import AllocateRun, allocate
from hannan.api.audit import audit
from hannan.api.combine import CombineRun, combine
from hannan.api.compare import Comparison, compare
from hannan.api.learn import LearnRun, learn
from hannan.api.predicting import predict
from hannan.api.repair import rename_expert, retire_expert, undo_state
from hannan.api.run import Run
from hannan.api.status import StateStatus, show_state
from hannan.errors import InputError
from hannan.learners.adagrad import AdaGrad
from hannan.learners.boa import BOA
from hannan.learners.claims import Assumption, Claim
from hannan.learners.coin_betting import CoinBetting
from hannan.learners.fixed_share import FixedShare
from hannan.learners.ftrl import FTRL
from hannan.learners.hedge import AdaHedge, Hedge
from hannan.learners.median import Median
from hannan.learners.mlewa import MLEWA
from hannan.learners.mlpoly import MLPoly
from hannan.learners.ogd import OGD
from hannan.learners.ons import ONS
from hannan.learners.ridge import Ridge
from hannan.learners.simplex_ogd import SimplexOGD
from hannan.learners.uniform import Uniform
from hannan.losses.families import (
    Bernoulli,
    Categorical,
    DensityLosses,
    ExponentialFamily,
    Gaussian,
    Poisson,
)
from hannan.losses.own import ConvexLosses
from hannan.losses.sequence import LinearLosses, LogWealthLosses, SquareLosses
from hannan.reductions.ader import Ader
from hannan.reductions.auto import Auto, Convex
from hannan.reductions.on_simplex import EG, OnSimplex
from hannan.reductions.restart import Doubling, Restart
from hannan.reductions.tracker import Tracker
from hannan.regret.audit import Audit
from hannan.report.explanation import Explanation
from hannan.sets.balls import Ball, L1Ball
from hannan.sets.base import ConvexSet
from hannan.sets.box import Box, Space
from hannan.sets.simplex import Simplex
from hannan.state.file import StateFile
from hannan.state.live import Classifier, Combiner, Regressor
from hannan.tables import write_hub
from hannan.tasks.density import DensityRun, estimate_density
from hannan.tasks.game import Game, play
from hannan.tasks.linear_model import LinearModel
from hannan.tasks.offline import minimize, online_to_batch
from hannan.tasks.play import PlayRun

__all__ = [
    "BOA",
    "EG",
    "FTRL",
    "MLEWA",
    "OGD",
    "ONS",
    "AdaGrad",
    "AdaHedge",
    "Ader",
    "AllocateRun",
    "Assumption",
    "Audit",
    "Auto",
    "Ball",
    "Bernoulli",
    "Box",
    "Categorical",
    "Claim",
    "Classifier",
    "CoinBetting",
    "CombineRun",
    "Combiner",
    "Comparison",
    "Convex",
    "ConvexLosses",
    "ConvexSet",
    "DensityLosses",
    "DensityRun",
    "Doubling",
    "Explanation",
    "ExponentialFamily",
    "FixedShare",
    "Game",
    "Gaussian",
    "Hedge",
    "InputError",
    "L1Ball",
    "LearnRun",
    "LinearLosses",
    "LinearModel",
    "LogWealthLosses",
    "MLPoly",
    "Median",
    "OnSimplex",
    "PlayRun",
    "Poisson",
    "Regressor",
    "Restart",
    "Ridge",
    "Run",
    "Simplex",
    "SimplexOGD",
    "Space",
    "SquareLosses",
    "StateFile",
    "StateStatus",
    "Tracker",
    "Uniform",
    "allocate",
    "audit",
    "combine",
    "compare",
    "estimate_density",
    "learn",
    "minimize",
    "online_to_batch",
    "play",
    "predict",
    "rename_expert",
    "retire_expert",
    "show_state",
    "undo_state",
    "write_hub",
]
