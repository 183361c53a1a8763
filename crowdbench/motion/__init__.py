"""The collectiveness methods and their stages. See `crowdbench.motion.stages` for signatures."""

from crowdbench.motion.collective_transition import ct
from crowdbench.motion.flows import coherent_flows, crowd_neighbours, local_flow, parallel_company
from crowdbench.motion.frame_conversion import iterate_frames
from crowdbench.motion.knn import neighbours
from crowdbench.motion.link_weights import compute_cosines, correlation, similarity
from crowdbench.motion.manifold import iterated, printed, ranking_relevance, weighted
from crowdbench.motion.merging import collective_merging
from crowdbench.motion.path_similarity import mcc, path_relevance
from crowdbench.motion.persistent_flow import persistent
from crowdbench.motion.selection import select_points
from crowdbench.motion.stages import Frame, Graph
from crowdbench.motion.topological_similarity import rts
from crowdbench.motion.unsteady_points import stability
from crowdbench.motion.velocity_order import order
