"""The registry of collectiveness methods."""

from crowdbench.core.stages import FunctionRegistry
from crowdbench.motion.collective_transition import ct
from crowdbench.motion.path_similarity import mcc
from crowdbench.motion.persistent_flow import persistent
from crowdbench.motion.topological_similarity import check_selection_options, rts
from crowdbench.motion.velocity_order import order

__all__ = ["DEFAULT_METHOD", "METHODS", "check_selection_options", "rts"]

METHODS = FunctionRegistry(persistent=persistent, rts=rts, mcc=mcc, ct=ct, order=order)
DEFAULT_METHOD = "persistent"
