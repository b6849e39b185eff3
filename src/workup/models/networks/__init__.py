"""Neural networks. PyTorch is imported when one is trained, and not before."""

from workup.models.networks.recipe import Network, network
from workup.models.networks.settings import NETWORKS

__all__ = ["NETWORKS", "Network", "network"]
