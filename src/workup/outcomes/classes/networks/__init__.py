"""Neural networks. PyTorch is imported when one is trained, and not before."""

from workup.outcomes.classes.networks.learner import Network, network
from workup.outcomes.classes.networks.settings import NETWORKS

__all__ = ["NETWORKS", "Network", "network"]
